// What the agent shares with its programs in the kernel, which are in bpf/.
//
// Maps outlive the agent, and the next one takes over those that have the name and the sizes that
// it expects. So a map whose meaning changes needs a new name.
#pragma once

#include <linux/types.h>

enum { INSIDE_PORT, OUTSIDE_PORT };
enum { NO_PORT = 1 << 16, MOST_TUNNEL_PORTS = 32 };

typedef enum {
    FATE_OPEN,
    FATE_CLOSED,
    FATE_DENIED,
    FATE_SPOOFED,
    FATE_UNJUDGED,
    FATE_UNSENT,
    FATES
} Fate;

// The engine maps this, as protocol/control.md says. Times are nanoseconds of CLOCK_MONOTONIC.
typedef struct {
    __u64 until, epoch, has_stood_in, is_blind;
} Lease;

// IPv4 lies in the low 32 bits.
typedef struct {
    __u64 high, low;
} WideAddress;

typedef struct {
    WideAddress first, last;
} AddressSpan;

typedef struct {
    __u32 first, last;
} NumberSpan;

// Of a bank's rows.
typedef struct {
    __u32 at, count;
} RowSlice;

// The first row of a bank.
typedef struct {
    __u64 epoch;
    __u64 datagram_timeouts[2]; // until a flow is answered, and after
    RowSlice scopes, operator_entries;
    __u32 passes_link_control;
    __u32 tunnel_port_count; // may be more than are listed
    __u16 tunnel_ports[MOST_TUNNEL_PORTS];
} BankHead;

// They are apart from each other, and sorted by `space` and address.
typedef struct {
    AddressSpan addresses;
    __u32 space; // see `space_of`
    RowSlice entries;
    __u64 account;
} ScopeRow;

// Those of one slice are sorted by `rank`, and the lowest wins.
typedef struct {
    AddressSpan client, server;
    NumberSpan vlan, family, protocol, client_port, server_port, opener;
    __u64 rank, account;
    __u64 expires; // zero is never
    __u32 fate;
} EntryRow;

typedef union {
    EntryRow entry;
    BankHead head;
    ScopeRow scope;
} BankRow;

// Of a tenant, a policy or the device. The kernel opens it with its first frame.
typedef struct {
    __u64 since, bytes, frames[FATES];
} KernelAccount;

enum { NO_ACCOUNT, DEVICE_ACCOUNT };

// VLAN 0 stands for all that no scope names.
static inline __u32 space_of(__u32 vlan, __u32 is_ipv6) {
    return vlan << 1 | is_ipv6;
}

static inline int is_before(const WideAddress *a, const WideAddress *b) {
    return a->high != b->high ? a->high < b->high : a->low < b->low;
}
