#include "device/server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CLIENTS = 256, MOST_REQUEST_BYTES = 4096 };

typedef struct Client {
    uv_pipe_t pipe;
    Server *server;
    TAILQ_ENTRY(Client) link;
    Wait wait;
    char request[MOST_REQUEST_BYTES];
    size_t size;
    uv_write_t write;
    char *reply;
} Client;

static const struct {
    const char *op;
    Wait wait;
} OPS[] = {
    {"status", WAIT_FOR_STATUS}, {"stats", WAIT_FOR_NEXT_STATS}, {"apply", WAIT_FOR_NEXT_UPDATE}};

json_t *refusal(const char *why) {
    return json_pack("{sb so}", "ok", false, "error", json_formatted("%s", why));
}

static void on_closed(uv_handle_t *handle) {
    Client *client = (Client *)handle;
    TAILQ_REMOVE(&client->server->clients, client, link);
    client->server->client_count--;
    free(client->reply);
    free(client);
}

static void hang_up(Client *client) {
    client->wait = WAIT_FOR_NOTHING;
    if (!uv_is_closing((uv_handle_t *)client))
        uv_close((uv_handle_t *)client, on_closed);
}

static void on_written(uv_write_t *write, int status) {
    (void)status;
    hang_up((Client *)write->handle);
}

static void answer(Client *client, const json_t *reply) {
    client->wait = WAIT_FOR_NOTHING;
    client->reply = allocated(json_dumps(reply, JSON_COMPACT));
    uv_buf_t line = {client->reply, strlen(client->reply) + 1};
    line.base[line.len - 1] = '\n';
    if (uv_write(&client->write, (uv_stream_t *)client, &line, 1, on_written) != 0)
        hang_up(client);
}

static void refuse(Client *client, const char *why) {
    json_t *reply = refusal(why);
    answer(client, reply);
    json_decref(reply);
}

static void take_request(Client *client) {
    json_t *request = json_loadb(client->request, client->size, JSON_DISABLE_EOF_CHECK, NULL);
    for (size_t i = 0; i < COUNT_OF(OPS); i++)
        if (equal(text_at(request, "op"), OPS[i].op))
            client->wait = OPS[i].wait;
    json_decref(request);
    if (client->wait == WAIT_FOR_REQUEST)
        refuse(client, "expected a short line of JSON whose op is apply, status or stats");
    else
        client->server->on_request(client->server);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    Client *client = (Client *)handle;
    *buffer = (uv_buf_t){client->request + client->size, sizeof client->request - client->size};
}

static void on_read(uv_stream_t *stream, ssize_t got, const uv_buf_t *buffer) {
    Client *client = (Client *)stream;
    if (got < 0) {
        hang_up(client);
        return;
    }
    client->size += got;
    if (memchr(buffer->base, '\n', got) || client->size == sizeof client->request) {
        uv_read_stop(stream);
        take_request(client);
    }
}

static void on_connection(uv_stream_t *listener, int status) {
    if (status != 0)
        return;
    Server *server = listener->data;
    Client *client = allocate(1, sizeof *client);
    client->server = server;
    TAILQ_INSERT_TAIL(&server->clients, client, link);
    server->client_count++;
    uv_pipe_init(listener->loop, &client->pipe, false);
    if (uv_accept(listener, (uv_stream_t *)client) != 0)
        hang_up(client);
    else if (server->client_count > MOST_CLIENTS)
        refuse(client, "the agent has too many clients");
    else
        uv_read_start((uv_stream_t *)client, on_allocate, on_read);
}

bool server_open(Server *server, uv_loop_t *loop, const char *path, Error *error) {
    TAILQ_INIT(&server->clients);
    uv_pipe_init(loop, &server->listener, false);
    server->listener.data = server;
    server->is_open = true;
    unlink(path);
    int result = uv_pipe_bind(&server->listener, path);
    // Nobody can connect before it listens.
    if (result == 0 && chmod(path, 0600) != 0)
        result = UV_EPERM;
    if (result == 0)
        result = uv_listen((uv_stream_t *)&server->listener, MOST_CLIENTS, on_connection);
    return result == 0 || error_set(error, "cannot make the agent's socket in the state folder: %s",
                                    uv_strerror(result));
}

void server_close(Server *server) {
    if (!server->is_open)
        return;
    server->is_open = false;
    uv_close((uv_handle_t *)&server->listener, NULL);
    Client *client;
    TAILQ_FOREACH (client, &server->clients, link) {
        // A short reply is written at once, and one that nobody reads must not keep the agent.
        if (client->wait != WAIT_FOR_NOTHING)
            refuse(client, "the agent is stopping");
        hang_up(client);
    }
}

size_t server_move(Server *server, Wait from, Wait to) {
    size_t count = 0;
    Client *client;
    TAILQ_FOREACH (client, &server->clients, link) {
        if (client->wait == from) {
            client->wait = to;
            count++;
        }
    }
    return count;
}

void server_reply(Server *server, Wait wait, json_t *reply) {
    Client *client;
    TAILQ_FOREACH (client, &server->clients, link)
        if (client->wait == wait)
            answer(client, reply);
    json_decref(reply);
}
