// Where the controllers are.
#pragma once

#include "base/text.h"

typedef struct {
    const char *text, *host, *port;
} Address;

typedef LIST(Address) Controllers;

// Whether it is HOST:PORT or [IPV6]:PORT.
bool is_address_with_port(Arena *arena, const char *text);
// Adds those of HOST[:PORT][,HOST[:PORT]]...
bool controllers_parse(Arena *arena, const char *list, Controllers *controllers, Error *error);
