#include "watchdog/bank.h"

#include <arpa/inet.h>
#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

static const __u64 SECOND = 1000000000, MILLISECOND = 1000000;
static const NumberSpan ANY_NUMBER = {0, UINT32_MAX};
static const AddressSpan ANY_ADDRESS = {.last = {UINT64_MAX, UINT64_MAX}};

typedef struct {
    json_int_t tenant;
    EntryRow row;
} Listed;

__u64 account_of(const json_t *tenant, const char *policy) {
    json_t *name = json_formatted("%lld\n%s\n%s", number_at(tenant, "generation"),
                                  text_at(tenant, "name"), policy);
    __u64 hash[crypto_generichash_BYTES_MIN / sizeof(__u64)];
    crypto_generichash((unsigned char *)hash, sizeof hash,
                       (const unsigned char *)json_string_value(name), json_string_length(name),
                       NULL, 0);
    json_decref(name);
    return MAX(hash[0], DEVICE_ACCOUNT + 1);
}

// The lowest bits of a word, for any count.
static __u64 low_bits(long count) {
    return count <= 0 ? 0 : count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

// A prefix that is left out is "".
static AddressSpan span_of_prefix(const char *prefix) {
    const char *slash = strchr(prefix, '/');
    if (!slash)
        return ANY_ADDRESS;
    char address[INET6_ADDRSTRLEN];
    snprintf(address, sizeof address, "%.*s", (int)(slash - prefix), prefix);
    bool is_ipv6 = strchr(prefix, ':');
    __u64 words[2] = {0};
    inet_pton(is_ipv6 ? AF_INET6 : AF_INET, address, (char *)words + (is_ipv6 ? 0 : 12));
    long free_bits = (is_ipv6 ? 128 : 32) - strtol(slash + 1, NULL, 10);
    WideAddress mask = {low_bits(free_bits - 64), low_bits(free_bits)};
    WideAddress first = {be64toh(words[0]) & ~mask.high, be64toh(words[1]) & ~mask.low};
    return (AddressSpan){first, {first.high | mask.high, first.low | mask.low}};
}

static NumberSpan exactly(json_int_t number) {
    return (NumberSpan){(__u32)number, (__u32)number};
}

// Of a number, or of a pair of them.
static NumberSpan span_at(const json_t *match, const char *key) {
    const json_t *value = json_object_get(match, key);
    if (json_is_array(value))
        return (NumberSpan){(__u32)json_integer_value(json_array_get(value, 0)),
                            (__u32)json_integer_value(json_array_get(value, 1))};
    return value ? exactly(json_integer_value(value)) : ANY_NUMBER;
}

static Fate fate_of(const json_t *entry) {
    if (json_is_true(json_object_get(entry, "audit")))
        return FATE_OPEN;
    size_t i;
    const json_t *step;
    json_array_foreach (json_object_get(entry, "chain"), i, step)
        if (equal(text_at(step, "function"), "pfw") && equal(text_at(step, "action"), "deny"))
            return FATE_DENIED;
    return equal(text_at(entry, "onFailure"), "open") ? FATE_OPEN : FATE_CLOSED;
}

// By the kernel's clock, which is never set.
static __u64 expiry_of(const json_t *entry) {
    json_int_t expires = number_at(entry, "expires");
    if (!expires)
        return 0;
    struct timespec uptime;
    clock_gettime(CLOCK_MONOTONIC, &uptime);
    json_int_t left = MIN(MAX(expires - time(NULL), 0), (json_int_t)UINT32_MAX);
    return (uptime.tv_sec + left) * SECOND + uptime.tv_nsec;
}

static EntryRow row_of_entry(const json_t *entry, const json_t *tenant) {
    const json_t *match = json_object_get(entry, "match");
    const char *client = text_at(match, "client"), *server = text_at(match, "server");
    const char *prefix = *client ? client : server, *opener = text_at(match, "opener");
    return (EntryRow){
        .client = span_of_prefix(client),
        .server = span_of_prefix(server),
        .vlan = span_at(match, "vlan"),
        .family = *prefix ? exactly(strchr(prefix, ':') != NULL) : ANY_NUMBER,
        .protocol = span_at(match, "protocol"),
        .client_port = span_at(match, "clientPorts"),
        .server_port = span_at(match, "serverPorts"),
        .opener =
            *opener ? exactly(equal(opener, "inside") ? INSIDE_PORT : OUTSIDE_PORT) : ANY_NUMBER,
        .rank = (__u64)number_at(entry, "priority") << 32 | (__u64)number_at(entry, "fid"),
        .account = account_of(tenant, text_at(entry, "policy")),
        .expires = expiry_of(entry),
        .fate = fate_of(entry),
    };
}

// Stands for an entry and all that follow it, so that no worse entry of another list decides.
static EntryRow row_for_the_rest(const EntryRow *first) {
    return (EntryRow){ANY_ADDRESS, ANY_ADDRESS, ANY_NUMBER, ANY_NUMBER,  ANY_NUMBER,
                      ANY_NUMBER,  ANY_NUMBER,  ANY_NUMBER, first->rank, .fate = FATE_UNJUDGED};
}

static int by_tenant_and_rank(const void *left, const void *right) {
    const Listed *a = left, *b = right;
    if (a->tenant != b->tenant)
        return a->tenant < b->tenant ? -1 : 1;
    return (a->row.rank > b->row.rank) - (a->row.rank < b->row.rank);
}

// Fills `slices`, by tenant id. Returns whether any entry is open.
static bool add_entries(Arena *arena, const Tables *tables, KernelBank *bank, RowSlice *slices) {
    Listed *listed = arena_take(arena, (json_array_size(tables->entries) + 1) * sizeof *listed);
    size_t count = 0, i;
    const json_t *entry;
    json_array_foreach (tables->entries, i, entry) {
        json_int_t id = number_at(entry, "tenant");
        // The kernel opens no tunnel, so it sees no VNI.
        if (!number_at(json_object_get(entry, "match"), "vni"))
            listed[count++] =
                (Listed){id, row_of_entry(entry, tables_find(tables->tenants, "id", id))};
    }
    qsort(listed, count, sizeof *listed, by_tenant_and_rank);
    bool is_any_open = false;
    for (i = 0; i < count; i++) {
        RowSlice *slice = &slices[listed[i].tenant];
        bool is_searched = slice->count < MOST_SEARCHED_ENTRIES;
        bank->left_out += !is_searched;
        if (slice->count > MOST_SEARCHED_ENTRIES)
            continue;
        if (slice->count++ == 0)
            slice->at = bank->rows.count;
        BankRow row = {is_searched ? listed[i].row : row_for_the_rest(&listed[i].row)};
        is_any_open |= row.entry.fate == FATE_OPEN;
        PUSH(arena, bank->rows, row);
    }
    return is_any_open;
}

// Of two that start together, the wider comes first.
static int by_place(const void *left, const void *right) {
    const ScopeRow *a = &((const BankRow *)left)->scope, *b = &((const BankRow *)right)->scope;
    if (a->space != b->space)
        return a->space < b->space ? -1 : 1;
    const AddressSpan *x = &a->addresses, *y = &b->addresses;
    int order = is_before(&y->first, &x->first) - is_before(&x->first, &y->first);
    return order ? order : is_before(&x->last, &y->last) - is_before(&y->last, &x->last);
}

static RowSlice add_scopes(Arena *arena, const Tables *tables, KernelBank *bank,
                           const RowSlice *slices) {
    size_t first = bank->rows.count, i, j;
    const json_t *tenant, *scope;
    json_array_foreach (tables->tenants, i, tenant) {
        __u64 account = account_of(tenant, "");
        json_array_foreach (json_object_get(tenant, "scope"), j, scope) {
            const char *prefix = text_at(scope, "prefix");
            BankRow row = {0};
            row.scope = (ScopeRow){span_of_prefix(prefix),
                                   space_of(number_at(scope, "vlan"), strchr(prefix, ':') != NULL),
                                   slices[number_at(tenant, "id")], account};
            if (!number_at(scope, "vni"))
                PUSH(arena, bank->rows, row);
        }
    }
    BankRow *rows = bank->rows.items + first;
    size_t count = bank->rows.count - first, kept = 0;
    qsort(rows, count, sizeof *rows, by_place);
    // Only one tenant's prefixes can nest.
    for (i = 0; i < count; i++)
        if (!kept || rows[kept - 1].scope.space != rows[i].scope.space ||
            is_before(&rows[kept - 1].scope.addresses.last, &rows[i].scope.addresses.first))
            rows[kept++] = rows[i];
    bank->rows.count = first + kept;
    return (RowSlice){first, kept};
}

static void add_settings(BankHead *head, const json_t *settings) {
    static const char *const tunnels[] = {"vxlanPorts", "genevePorts", "teredoPorts"};
    const json_t *timeouts = json_object_get(settings, "otherTimeouts"), *port;
    head->datagram_timeouts[0] = number_at(timeouts, "new") * MILLISECOND;
    head->datagram_timeouts[1] = number_at(timeouts, "established") * MILLISECOND;
    for (size_t kind = 0, i; kind < COUNT_OF(tunnels); kind++)
        json_array_foreach (json_object_get(settings, tunnels[kind]), i, port)
            if (head->tunnel_port_count++ < MOST_TUNNEL_PORTS)
                head->tunnel_ports[head->tunnel_port_count - 1] = (__u16)json_integer_value(port);
}

KernelBank bank_build(Arena *arena, const Tables *tables, const json_t *settings) {
    KernelBank bank = {0};
    PUSH(arena, bank.rows, (BankRow){0});
    RowSlice *slices = arena_take(arena, (MOST_TENANT_ID + 1) * sizeof *slices);
    bool is_any_open = add_entries(arena, tables, &bank, slices);
    BankHead head = {
        .epoch = tables->epoch,
        .scopes = add_scopes(arena, tables, &bank, slices),
        .operator_entries = slices[0],
        .passes_link_control =
            is_any_open && equal(text_at(tables->device, "linkControl"), "allow"),
    };
    add_settings(&head, settings);
    bank.rows.items[0].head = head;
    return bank;
}
