// Classify: a flow's tenant, and its entry for a given client.
#pragma once

#include "parse.h"

enum { MOST_HALVINGS = 32 };

typedef struct {
    __u64 tenant, policy; // their accounts
    __u64 fate;
} Verdict;

typedef struct {
    void *bank;
    WideAddress address;
    __u32 space, low, high;
} ScopeSearch;

typedef struct {
    void *bank;
    WideAddress client, server;
    __u32 vlan, family, protocol, client_port, server_port, opener;
    __u32 at; // the slice at hand
    __u64 now;
    __u64 rank, policy, fate; // of the best so far
} EntrySearch;

static __always_inline const BankRow *row_at(void *bank, __u32 index) {
    return bpf_map_lookup_elem(bank, &index);
}

static long halve(__u32 round, ScopeSearch *search) {
    (void)round;
    __u32 middle = (search->low + search->high) / 2;
    const BankRow *row = search->low < search->high ? row_at(search->bank, middle) : NULL;
    if (!row)
        return 1;
    if (row->scope.space != search->space
            ? row->scope.space > search->space
            : is_before(&search->address, &row->scope.addresses.first))
        search->high = middle;
    else
        search->low = middle + 1;
    return 0;
}

// The last scope that starts at or before this place, or NULL.
static __always_inline const ScopeRow *scope_before(void *bank, const BankHead *head, __u32 space,
                                                    WideAddress address) {
    RowSlice scopes = head->scopes;
    ScopeSearch search = {bank, address, space, scopes.at, scopes.at + scopes.count};
    bpf_loop(MOST_HALVINGS, halve, &search, 0);
    const BankRow *row = search.low > scopes.at ? row_at(bank, search.low - 1) : NULL;
    return row ? &row->scope : NULL;
}

static __always_inline bool has_scopes(void *bank, const BankHead *head, __u32 vlan) {
    const ScopeRow *last =
        scope_before(bank, head, space_of(vlan, true), (WideAddress){~0ULL, ~0ULL});
    return last && last->space >= space_of(vlan, false);
}

// The scope that holds the flow's inside end, or NULL.
static __always_inline const ScopeRow *find_scope(void *bank, const BankHead *head,
                                                  const FlowKey *key, bool *is_scoped) {
    __u32 vlan = key->vlans[0] && has_scopes(bank, head, key->vlans[0]) ? key->vlans[0] : 0;
    *is_scoped = vlan || has_scopes(bank, head, 0);
    __u32 space = space_of(vlan, key->is_ipv6);
    const WideAddress *address = &key->addresses[INSIDE_PORT];
    const ScopeRow *scope = scope_before(bank, head, space, *address);
    return scope && scope->space == space && !is_before(&scope->addresses.last, address) ? scope
                                                                                         : NULL;
}

static __always_inline bool holds(NumberSpan span, __u32 number) {
    return number >= span.first && number <= span.last;
}

static __always_inline bool holds_address(const AddressSpan *span, const WideAddress *address) {
    return !is_before(address, &span->first) && !is_before(&span->last, address);
}

static long try_entry(__u32 index, EntrySearch *search) {
    const BankRow *row = row_at(search->bank, search->at + index);
    if (!row || row->entry.rank >= search->rank)
        return 1;
    const EntryRow *entry = &row->entry;
    if (!holds(entry->server_port, search->server_port) ||
        !holds(entry->protocol, search->protocol) || !holds(entry->opener, search->opener) ||
        !holds(entry->vlan, search->vlan) || !holds(entry->family, search->family) ||
        !holds(entry->client_port, search->client_port) ||
        !holds_address(&entry->client, &search->client) ||
        !holds_address(&entry->server, &search->server) ||
        (entry->expires && entry->expires <= search->now))
        return 0;
    search->rank = entry->rank;
    search->policy = entry->account;
    search->fate = entry->fate;
    return 1;
}

// `client` is a constant, and `own` are the entries of the flow's tenant.
static __always_inline void classify(void *bank, const BankHead *head, RowSlice own,
                                     const FlowKey *key, __u32 client, Verdict *verdict) {
    bool is_ported = has_ports(key->protocol);
    EntrySearch search = {bank,
                          key->addresses[client],
                          key->addresses[!client],
                          key->vlans[0],
                          key->is_ipv6,
                          key->protocol,
                          is_ported ? key->ports[client] : NO_PORT,
                          is_ported ? key->ports[!client] : NO_PORT,
                          client,
                          own.at,
                          bpf_ktime_get_ns(),
                          .rank = ~0ULL,
                          .fate = FATE_DENIED};
    bpf_loop(own.count, try_entry, &search, 0);
    search.at = head->operator_entries.at;
    bpf_loop(head->operator_entries.count, try_entry, &search, 0);
    verdict->policy = search.policy;
    verdict->fate = search.fate;
}
