// The agent's own socket. A client sends one line, {"op": ...}, and gets one in reply.
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "base/text.h"

// Clients that wait for the same thing get the same reply.
typedef enum {
    WAIT_FOR_REQUEST,
    WAIT_FOR_STATUS,
    WAIT_FOR_NEXT_STATS,
    WAIT_FOR_STATS,
    WAIT_FOR_NEXT_UPDATE, // one that is running may have read the files before they were changed
    WAIT_FOR_UPDATE,
    WAIT_FOR_NOTHING,
} Wait;

typedef struct Server Server;

struct Server {
    void (*on_request)(Server *server);
    void *owner;

    uv_pipe_t listener;
    bool is_open;
    TAILQ_HEAD(, Client) clients;
    size_t client_count;
};

// The first two members must be set. Only the agent's own user can connect.
bool server_open(Server *server, uv_loop_t *loop, const char *path, Error *error);
// Refuses those who still wait.
void server_close(Server *server);

// Returns how many clients it moved.
size_t server_move(Server *server, Wait from, Wait to);
// Takes `reply`.
void server_reply(Server *server, Wait wait, json_t *reply);
json_t *refusal(const char *why);
