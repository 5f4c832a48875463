/* pass-dlp: finds payment card numbers in streams, datagrams and decoded HTTP bodies. */
#include <ctype.h>
#include <pass.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 19, LONGEST = MOST_DIGITS + 5, MOST_REMEMBERED = 10000 };

/* The range of the first four digits, and the two lengths that a number may have. */
static const struct {
    const char *name, *first, *last;
    size_t length, or_length;
} issuers[] = {
    {"visa", "4000", "4999", 16, 19},       {"mastercard", "5100", "5599", 16, 16},
    {"mastercard", "2221", "2720", 16, 16}, {"amex", "3400", "3499", 15, 15},
    {"amex", "3700", "3799", 15, 15},       {"discover", "6011", "6011", 16, 19},
    {"discover", "6440", "6599", 16, 19},   {"diners", "3000", "3059", 14, 16},
    {"diners", "3600", "3699", 14, 16},     {"diners", "3800", "3999", 14, 16},
    {"jcb", "3528", "3589", 16, 19},        {"unionpay", "6200", "6299", 16, 19},
};

struct rule {
    uint32_t action;
    unsigned long allowance;
};

struct slot {
    void *numbers; /* a tree of those seen */
    unsigned long count;
};

static const char *add_rule(void *memory, uint32_t fid, const struct pass_config *config) {
    struct rule *rule = memory;
    const char *action = pass_config_get(config, "action");
    const char *allowance = pass_config_get(config, "allowance");
    char *rest = "";
    (void)fid;
    if (action && strcmp(action, "drop") != 0 && strcmp(action, "alert") != 0)
        return "action is drop or alert";
    rule->action = action && strcmp(action, "alert") == 0 ? PASS_ALERT : PASS_DROP;
    rule->allowance = allowance ? strtoul(allowance, &rest, 10) : 0;
    return *rest || rest == allowance || rule->allowance > 1000 ? "allowance is 0 to 1000" : NULL;
}

/* Copies out the digits. Returns the issuer if prefix, length and Luhn digit are all right. */
static const char *read_card(const uint8_t *from, const uint8_t *to, char digits[LONGEST + 1]) {
    size_t count = 0, sum = 0;
    for (; from < to; from++)
        if (isdigit(*from))
            digits[count++] = (char)*from;
    digits[count] = '\0';
    for (size_t i = 0; i < count; i++) {
        size_t value = (size_t)(digits[i] - '0') * ((count - i) % 2 ? 1 : 2);
        sum += value / 10 + value % 10;
    }
    for (size_t i = 0; sum % 10 == 0 && i < sizeof issuers / sizeof *issuers; i++)
        if ((count == issuers[i].length || count == issuers[i].or_length) &&
            memcmp(digits, issuers[i].first, 4) >= 0 && memcmp(digits, issuers[i].last, 4) <= 0)
            return issuers[i].name;
    return NULL;
}

/* Not within a run of digits, nor after a decimal point, unless the sender's turn starts here. */
static bool starts_number(const struct pass_job *job, size_t at) {
    size_t back = at > 1 && job->bytes[at - 1] == '.' ? 2 : 1;
    return at == 0 || !isdigit(job->bytes[at - back]) || job->offset + at == job->origin;
}

static void packet(const void *memory, const struct pass_job *job, struct pass_findings *findings) {
    const struct rule *rule = memory;
    const uint8_t *text = job->bytes;
    /* More digits may follow the last byte, but a packet that is to be dropped cannot wait. */
    bool decides_now = job->is_closed || (job->is_inline && rule->action == PASS_DROP);
    char digits[LONGEST + 1];
    for (size_t at = job->fresh > LONGEST ? job->fresh - LONGEST : 0; at < job->length; at++) {
        if (!isdigit(text[at]) || !starts_number(job, at))
            continue;
        for (size_t end = at, n = 1; n <= MOST_DIGITS && end < job->length; n++) {
            if (!isdigit(text[end++]))
                break;
            bool is_whole = end < job->length ? !isdigit(text[end]) : decides_now;
            if (n >= 14 && is_whole && end >= job->fresh &&
                read_card(text + at, text + end, digits))
                pass_report(findings, end, rule->action, at);
            /* Cards are printed in groups of four, or as 4-6-5. A form sends a space as a plus. */
            if ((n % 4 == 0 || n == 10) && end < job->length && text[end] &&
                strchr(" -+", text[end]))
                end++;
        }
    }
}

static int compare(const void *a, const void *b) {
    return strcmp(a, b);
}

static void forget(void *memory) {
    struct slot *slot = memory;
    tdestroy(slot->numbers, free);
    slot->numbers = NULL;
}

/* A number counts once in a flow, so a body that is also in its stream as it is alerts once. */
static void commit(const void *rule, const struct pass_job *job, struct pass_finding *finding,
                   void *memory) {
    struct slot *slot = memory;
    bool is_allowed = slot->count < ((const struct rule *)rule)->allowance;
    char digits[LONGEST + 1];
    read_card(job->bytes + finding->detail, job->bytes + finding->end, digits);
    bool is_known = tfind(digits, &slot->numbers, compare);
    if (is_known || is_allowed)
        finding->action = PASS_IGNORE;
    /* A dropped datagram does not end its flow, so the same number has to be caught again. */
    if (is_known || (!is_allowed && job->kind == PASS_DATAGRAM))
        return;
    if (++slot->count % MOST_REMEMBERED == 0)
        forget(slot);
    char *copy = strdup(digits);
    if (!copy || !tsearch(copy, &slot->numbers, compare))
        abort();
}

static void describe(const void *rule, const struct pass_job *job,
                     const struct pass_finding *finding, struct pass_alert *alert) {
    char digits[LONGEST + 1];
    const char *issuer = read_card(job->bytes + finding->detail, job->bytes + finding->end, digits);
    (void)rule;
    for (char *digit = digits; strlen(digit) > 4; digit++)
        *digit = '*';
    pass_alert_set(alert, 1, "Payment card number", "Data loss", 1);
    pass_alert_detail(alert, "issuer", issuer, issuer ? strlen(issuer) : 0);
    pass_alert_detail(alert, "number", digits, strlen(digits));
}

int main(void) {
    return pass_serve(&(struct pass_function){
        .size = sizeof(struct pass_function),
        .to_server = PASS_STREAM | PASS_DATAGRAM | PASS_BODY,
        .to_client = PASS_STREAM | PASS_DATAGRAM | PASS_BODY,
        .config_keys = (const char *[]){"action", "allowance", NULL},
        .rule_size = sizeof(struct rule),
        .add_rule = add_rule,
        .packet = packet,
        .slot_size = sizeof(struct slot),
        .commit = commit,
        .end_flow = forget,
        .log = describe,
    });
}
