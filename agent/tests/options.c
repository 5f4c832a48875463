#include "command/options.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "command/shell_words.h"
#include "tests.h"

TEST(a_command_is_split_at_spaces_and_nothing_is_expanded) {
    static const char *const cases[][2] = {
        {"  a  b\tc ", "<a><b><c>"},
        {"a 'b c' \"d e\"", "<a><b c><d e>"},
        {"a '' b", "<a><><b>"},
        {"a\\ b c'd'e", "<a b><cde>"},
        {"\"it's \\\"so\\\"\" '\\'", "<it's \"so\"><\\>"},
        {"a $HOME;b *", "<a><$HOME;b><*>"},
        {"a 'b", "refused"},
        {" ", "refused"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Texts words = {0};
        Error error;
        const char *shown = "";
        bool ok = split_command(&arena, cases[i][0], &words, &error);
        EACH (word, words)
            shown = formatted(&arena, "%s<%s>", shown, *word);
        assert_string_equal(ok ? shown : "refused", cases[i][1]);
        arena_free(&arena);
    }
}

TEST(paths_of_one_name_make_one_rule_set_and_settings_survive_a_change_of_folder) {
    char *words[] = {"pass-agent", "--policy=p", "-i",         "eth0",
                     "-S",         "a",          "--rule-set", "et=b=c",
                     "--rule-set", "default=d",  "--set",      "threshold-file=t"};
    Options options;
    Error error;
    assert_true(options_parse(COUNT_OF(words), words, &options, &error));
    const Named *sets = options.sources.rule_sets.items;
    assert_int_equal(options.sources.rule_sets.count, 2);
    assert_string_equal(sets[0].words.items[1], "d");
    assert_string_equal(sets[1].words.items[0], "b=c");
    assert_string_equal(
        options.engine.flags.items[3],
        formatted(&options.arena, "threshold-file=%s", absolute(&options.arena, "t")));
    arena_free(&options.arena);
}

TEST(every_path_in_a_setting_is_from_the_agents_folder) {
    static const char *const cases[][2] = {
        {"default-data-dir=d", "default-data-dir=%s/d"},
        {"default-data-dir=/d", "default-data-dir=/d"},
        {"datasets.a.load=.", "datasets.a.load=%s/."},
        {"datasets.a.load=not here", "datasets.a.load=not here"},
        {"datasets.a.save=.", "datasets.a.save=."},
        {"reputation-files=a,b", "default-reputation-path=%s/."},
        {"outputs.syslog.address=h:514", "outputs.syslog.address=h:514"},
        {"threshold-file=", "threshold-file="},
    };
    char here[PATH_MAX];
    assert_non_null(getcwd(here, sizeof here));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *words[] = {"pass-agent", "--policy=p", "-i", "eth0", "--set", (char *)cases[i][0]};
        Options options;
        Error error;
        assert_true(options_parse(COUNT_OF(words), words, &options, &error));
        const char *wanted = cases[i][1], *mark = strstr(wanted, "%s");
        if (mark)
            wanted =
                formatted(&options.arena, "%.*s%s%s", (int)(mark - wanted), wanted, here, mark + 2);
        assert_string_equal(options.engine.flags.items[options.engine.flags.count - 1], wanted);
        arena_free(&options.arena);
    }
}

int test_options(void) {
    const struct CMUnitTest options[] = {
        cmocka_unit_test(a_command_is_split_at_spaces_and_nothing_is_expanded),
        cmocka_unit_test(
            paths_of_one_name_make_one_rule_set_and_settings_survive_a_change_of_folder),
        cmocka_unit_test(every_path_in_a_setting_is_from_the_agents_folder),
    };
    return cmocka_run_group_tests(options, NULL, NULL);
}
