// Frames to and from a controller, over TLS. Nothing here blocks, and no callback is made from
// within a call.
#pragma once

#include <pass_southbound.h>
#include <uv.h>

#include "uplink/address.h"
#include "uplink/openssl.h"

typedef enum {
    LINK_LOST,
    LINK_UNTRUSTED, // the server is not of the authority that was expected
    LINK_REFUSED,   // it does not take our certificate
} LinkEnd;

typedef struct Link Link;

struct Link {
    uv_loop_t *loop;
    void (*on_open)(Link *link);
    // NULL is a frame with that fault. The body is released afterwards.
    void (*on_frame)(Link *link, const struct pass_frame *frame, enum pass_fault fault);
    void (*on_end)(Link *link, LinkEnd end, const char *why);
    void *owner;

    struct Connection *connection; // NULL while there is none
    size_t most_frame;
    uint64_t heard_at, spoke_at; // by the loop's clock
};

// The first five members must be set. Takes `tls`.
void link_open(Link *link, const Address *address, SSL *tls);
// Calls nothing back.
void link_close(Link *link);

// Takes `body`.
void link_send(Link *link, enum pass_message message, json_t *body);
void link_send_frames(Link *link, const void *frames, size_t size);
