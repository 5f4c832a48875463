#include "uplink/link.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/buffer.h"

enum { RECORD_BYTES = 16 << 10, RECORDS_A_TURN = 16, MOST_UNSENT = 64 << 20 };

// libuv frees a handle later than the link is done with it, and so does the socket end.
typedef struct {
    uv_poll_t poll;
    int number;
} Socket;

typedef struct Connection {
    Link *link; // NULL once it is closed
    uv_getaddrinfo_t lookup;
    const struct addrinfo *next;
    Socket *socket;
    SSL *tls;
    enum { LOOKING_UP, CONNECTING, SHAKING_HANDS, OPEN } stage;
    int events;
    Buffer in, out;
} Connection;

static void on_poll(uv_poll_t *poll, int status, int events);

static void free_connection(Connection *connection) {
    uv_freeaddrinfo(connection->lookup.addrinfo);
    ssl.SSL_free(connection->tls);
    buffer_free(&connection->in);
    buffer_free(&connection->out);
    free(connection);
}

static void free_socket(uv_handle_t *handle) {
    close(((Socket *)handle)->number);
    if (handle->data)
        free_connection(handle->data);
    free(handle);
}

void link_close(Link *link) {
    Connection *connection = link->connection;
    if (!connection)
        return;
    link->connection = NULL;
    connection->link = NULL;
    if (connection->stage == OPEN)
        ssl.SSL_shutdown(connection->tls);
    if (connection->socket)
        uv_close((uv_handle_t *)connection->socket, free_socket);
    else if (connection->stage != LOOKING_UP)
        free_connection(connection);
}

static void end(Connection *connection, LinkEnd how, const char *why) {
    Link *link = connection->link;
    link_close(link);
    link->on_end(link, how, why);
}

static void await(Connection *connection, int events) {
    if (events != connection->events)
        uv_poll_start(&connection->socket->poll, events, on_poll);
    connection->events = events;
}

// Before each call of OpenSSL, whose failure is read from both.
static void clear_errors(void) {
    ssl.ERR_clear_error();
    errno = 0;
}

static bool is_refusal(unsigned long code) {
    int reason = ERR_GET_REASON(code);
    return reason == SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED ||
           reason == SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN ||
           reason == SSL_R_SSLV3_ALERT_BAD_CERTIFICATE;
}

// Ends the connection, unless the call that gave `result` only has to be made again.
static int check(Connection *connection, int result) {
    int cause = errno, problem = ssl.SSL_get_error(connection->tls, result);
    if (problem == SSL_ERROR_WANT_READ || problem == SSL_ERROR_WANT_WRITE)
        return problem;
    long verdict = ssl.SSL_get_verify_result(connection->tls);
    const char *reason = ssl.ERR_reason_error_string(ssl.ERR_peek_error());
    Error why;
    if (verdict != X509_V_OK)
        error_set(&why, "its certificate is refused: %s",
                  ssl.X509_verify_cert_error_string(verdict));
    else if (problem == SSL_ERROR_SSL && reason)
        error_set(&why, "TLS: %s", reason);
    else
        error_set(&why, "%s", cause ? strerror(cause) : "it closed the connection");
    end(connection,
        verdict == X509_V_ERR_CERT_UNTRUSTED ? LINK_UNTRUSTED
        : is_refusal(ssl.ERR_peek_error())   ? LINK_REFUSED
                                             : LINK_LOST,
        why.text);
    return problem;
}

// Returns the result of the write that failed, or 1.
static int flush(Connection *connection) {
    Buffer *out = &connection->out;
    int result = 1;
    while (out->size && result > 0) {
        clear_errors();
        result = ssl.SSL_write(connection->tls, out->data, (int)MIN(out->size, RECORD_BYTES));
        buffer_take(out, MAX(result, 0));
    }
    return result;
}

static void deliver(Connection *connection) {
    Buffer *in = &connection->in;
    for (Link *link; (link = connection->link);) {
        struct pass_frame frame;
        enum pass_fault fault =
            pass_frame_decode((const uint8_t *)in->data, in->size, link->most_frame, &frame);
        if (fault == PASS_FAULT_SHORT)
            return;
        link->on_frame(link, fault ? NULL : &frame, fault);
        json_decref(frame.body);
        if (fault)
            return;
        buffer_take(in, frame.size);
    }
}

static void converse(Connection *connection) {
    for (int i = 0; i < RECORDS_A_TURN && connection->link; i++) {
        char *room = buffer_room(&connection->in, RECORD_BYTES);
        clear_errors();
        int result = ssl.SSL_read(connection->tls, room, RECORD_BYTES);
        if (result <= 0) {
            check(connection, result);
            break;
        }
        connection->in.size += result;
        connection->link->heard_at = uv_now(connection->link->loop);
        deliver(connection);
    }
    int result = connection->link ? flush(connection) : 1;
    if (result <= 0)
        check(connection, result);
    if (connection->link && connection->out.size > MOST_UNSENT)
        end(connection, LINK_LOST, "it does not read what it is sent");
    if (connection->link)
        await(connection, UV_READABLE | (connection->out.size ? UV_WRITABLE : 0));
}

static void shake_hands(Connection *connection) {
    clear_errors();
    int result = ssl.SSL_connect(connection->tls);
    int problem = result == 1 ? SSL_ERROR_NONE : check(connection, result);
    if (!connection->link)
        return;
    await(connection, problem == SSL_ERROR_WANT_WRITE ? UV_WRITABLE : UV_READABLE);
    if (result == 1) {
        connection->stage = OPEN;
        connection->link->on_open(connection->link);
    }
}

// Tries the next of the host's addresses. `problem` is that of the last.
static void connect_next(Connection *connection, int problem) {
    if (connection->socket) {
        connection->socket->poll.data = NULL;
        uv_close((uv_handle_t *)connection->socket, free_socket);
        connection->socket = NULL;
    }
    for (const struct addrinfo *address; (address = connection->next);) {
        connection->next = address->ai_next;
        int number = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (number >= 0 &&
            (connect(number, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
            connection->socket = allocate(1, sizeof(Socket));
            connection->socket->number = number;
            connection->socket->poll.data = connection;
            connection->events = 0;
            uv_poll_init(connection->link->loop, &connection->socket->poll, number);
            await(connection, UV_WRITABLE);
            return;
        }
        problem = errno;
        if (number >= 0)
            close(number);
    }
    end(connection, LINK_LOST, strerror(problem));
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    (void)events;
    Connection *connection = poll->data;
    if (connection->stage == CONNECTING) {
        int problem = 0, number = connection->socket->number;
        getsockopt(number, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem});
        if (problem) {
            connect_next(connection, problem);
            return;
        }
        ssl.SSL_set_fd(connection->tls, number);
        connection->stage = SHAKING_HANDS;
    }
    // Even after a reset: its last words may say why.
    (connection->stage == OPEN ? converse : shake_hands)(connection);
    if (status < 0 && connection->link)
        end(connection, LINK_LOST, "the connection broke");
}

static void on_lookup(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses) {
    Connection *connection = lookup->data;
    connection->stage = CONNECTING;
    connection->next = addresses;
    if (!connection->link)
        free_connection(connection);
    else if (status < 0)
        end(connection, LINK_LOST, uv_strerror(status));
    else
        connect_next(connection, EADDRNOTAVAIL);
}

void link_open(Link *link, const Address *address, SSL *tls) {
    Connection *connection = allocate(1, sizeof *connection);
    *connection = (Connection){link, .lookup.data = connection, .tls = tls};
    link->connection = connection;
    link->most_frame = PASS_MAX_EARLY_FRAME;
    link->heard_at = link->spoke_at = uv_now(link->loop);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    // A name that libuv refuses at once stays here, until the owner loses patience.
    if (uv_getaddrinfo(link->loop, &connection->lookup, on_lookup, address->host, address->port,
                       &hints) != 0)
        connection->stage = CONNECTING;
}

void link_send_frames(Link *link, const void *frames, size_t size) {
    Connection *connection = link->connection;
    if (!connection || connection->stage != OPEN || !size)
        return;
    link->spoke_at = uv_now(link->loop);
    buffer_add(&connection->out, frames, size);
    // A failure shows again when the poll comes.
    if (flush(connection) <= 0)
        await(connection, UV_READABLE | UV_WRITABLE);
}

void link_send(Link *link, enum pass_message message, json_t *body) {
    enum { WORTH_COMPRESSING = 1024 };
    char *text = allocated(json_dumps(body, JSON_COMPACT));
    size_t length = strlen(text), size = 0;
    struct pass_frame frame = {.message = message, .is_compressed = length >= WORTH_COMPRESSING};
    uint8_t *bytes = pass_frame_encode(&frame, text, length, &size);
    if (bytes)
        link_send_frames(link, bytes, size);
    else
        say("error: a message of %zu bytes is too large for the controller", length);
    free(bytes);
    free(text);
    json_decref(body);
}
