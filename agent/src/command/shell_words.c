#include "command/shell_words.h"

#include <string.h>

bool split_command(Arena *arena, const char *command, Texts *words, Error *error) {
    char *out = arena_take(arena, strlen(command) + 1), quote = 0;
    bool is_in_word = false;
    for (const char *at = command; *at; at++) {
        if (!quote && strchr(" \t\n", *at)) {
            out += is_in_word;
            is_in_word = false;
            continue;
        }
        if (!is_in_word) {
            is_in_word = true;
            PUSH(arena, *words, out);
        }
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1]))))
            *out++ = *++at;
        else
            *out++ = *at;
    }
    if (quote)
        return error_set(error, "the command %s lacks a closing %c", quoted(arena, command), quote);
    return words->count > 0 || error_set(error, "the command is empty");
}
