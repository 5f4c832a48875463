/* Write a security function for PASS in C. docs/functions.md is the guide.
 *
 * Link with -lpass -lpthread -ldl -lm. Structures gain members only at their end, and the library
 * makes all but pass_function and pass_pattern. What a callback is given lasts until it returns.
 */
#ifndef PASS_H
#define PASS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rules */

struct pass_config;

/* A value of the step's `config`, or NULL. */
const char *pass_config_get(const struct pass_config *config, const char *key);

/* Jobs */

enum {
    PASS_STREAM = 1,   /* one direction of a TCP connection, reassembled */
    PASS_DATAGRAM = 2, /* the payload of a packet that is part of no stream */
    PASS_MESSAGE = 4,  /* new fields of an HTTP, DNS, TLS or SSH message; it has no bytes */
    PASS_BODY = 8      /* an HTTP body, de-chunked and decompressed */
};

#define PASS_NONE UINT64_MAX

struct pass_job {
    const uint8_t *bytes; /* the window, and then the new bytes; read-only */
    size_t length;
    size_t fresh;         /* the index of the first new byte */
    uint64_t offset;      /* where bytes[0] stands in the whole stream or body */
    uint64_t origin;      /* where in the whole stream the sender's turn began */
    uint64_t time;        /* of the job's first packet, in nanoseconds since 1970 */
    uint64_t flow;        /* never reused while the engine runs, or PASS_NONE */
    uint64_t transaction; /* shared by a request and its response, or PASS_NONE */
    uint32_t tenant;      /* state that spans flows is to be filed under both of these */
    uint32_t generation;
    uint32_t kind;
    uint8_t source[16]; /* the sender of the bytes; an IPv4 address is the first four */
    uint8_t destination[16];
    uint16_t source_port;
    uint16_t destination_port;
    uint8_t protocol;
    bool is_ipv6;
    bool is_to_client;
    bool is_closed; /* the datagram, the body or the sender's turn ends with these bytes */
    bool is_inline; /* packets wait for the answer: the step is not a mirror */
};

struct pass_field {
    const char *name;
    const uint8_t *value;
    size_t length;
    bool is_fresh; /* no earlier message job has shown it */
};

/* The wanted fields that the message of a message or body job has so far. NULL past the last. */
const struct pass_field *pass_job_field(const struct pass_job *job, size_t index);

/* Findings */

enum {
    PASS_IGNORE = 0, /* only `commit` hears of it */
    PASS_ALERT = 1,
    PASS_DROP = 2 /* alerts, and drops the packet that completed it with the rest of its TCP flow */
};

struct pass_finding {
    size_t end;      /* the index in the job's bytes after its last byte, which tells the packet */
    uint64_t detail; /* the function's own */
    uint32_t action;
};

struct pass_findings;

void pass_report(struct pass_findings *findings, size_t end, uint32_t action, uint64_t detail);

/* At most 64 counters, each named by 1 to 64 letters, digits and underscores. */
void pass_count(struct pass_findings *findings, const char *counter, uint64_t amount);

/* Alerts. Texts are copied, and cut after 512 bytes. */

struct pass_alert;

/* Severity 1 is the worst. `category` may be NULL. */
void pass_alert_set(struct pass_alert *alert, uint32_t sid, const char *msg, const char *category,
                    uint8_t severity);

/* Named like a counter. The first 16 are kept. */
void pass_alert_detail(struct pass_alert *alert, const char *name, const void *value,
                       size_t length);

/* Matching */

enum { PASS_REGEX = 1, PASS_IGNORE_CASE = 2 };

struct pass_pattern {
    const char *text;
    size_t length; /* zero for a string that ends in NUL */
    uint32_t flags;
};

struct pass_match {
    size_t pattern; /* its index in the list that was compiled */
    size_t end;
};

struct pass_patterns;

/* On failure it returns NULL, and *error lasts until this thread's next call. */
struct pass_patterns *pass_compile(const struct pass_pattern *list, size_t count,
                                   const char **error);
void pass_free_patterns(struct pass_patterns *patterns);

/* Returns how many matches the bytes from `fresh` on complete. *matches has them in order, until
 * this thread's next call. Any number of threads may search at once. */
size_t pass_find(const struct pass_patterns *patterns, const uint8_t *bytes, size_t length,
                 size_t fresh, const struct pass_match **matches);

/* Where a match in these bytes starts. */
size_t pass_match_start(const struct pass_patterns *patterns, const uint8_t *bytes, size_t length,
                        const struct pass_match *match);

/* The function. Only `size`, `packet` and `log` are required; leave the rest zero. */

struct pass_function {
    size_t size; /* sizeof(struct pass_function) */

    uint32_t to_server; /* the kinds of job that it wants, ORed */
    uint32_t to_client;
    const char *const *fields;      /* named as in rules, such as "http.uri"; ends in NULL */
    const char *const *config_keys; /* any other is refused; ends in NULL */

    /* A rule is `rule_size` zeroed bytes to fill in. Return NULL, or a message that refuses the
     * whole update; a refused rule is not deleted. Without `update_rule`, `add_rule` serves. The
     * previous rule stays in use until it is deleted. */
    size_t rule_size;
    const char *(*add_rule)(void *rule, uint32_t fid, const struct pass_config *config);
    const char *(*update_rule)(void *rule, uint32_t fid, const struct pass_config *config,
                               const void *previous);
    void (*delete_rule)(void *rule, uint32_t fid);

    /* Pure: it runs on several threads at once, and in any order. No other callback does. */
    void (*packet)(const void *rule, const struct pass_job *job, struct pass_findings *findings);

    /* May change a finding's action and detail, in order within a flow. The slot is `slot_size`
     * zeroed bytes at the flow's first finding, and `end_flow` frees what it points to. */
    size_t slot_size;
    void (*commit)(const void *rule, const struct pass_job *job, struct pass_finding *finding,
                   void *slot);
    void (*end_flow)(void *slot);

    /* Describes a finding that alerts or drops. */
    void (*log)(const void *rule, const struct pass_job *job, const struct pass_finding *finding,
                struct pass_alert *alert);
};

/* Serves the engine that PASS_FUNCTION_SOCKET and PASS_FUNCTION_NAME name, until it goes away.
 * The result is for main to return; a failure has been explained on stderr. */
int pass_serve(const struct pass_function *function);

#ifdef __cplusplus
}
#endif

#endif
