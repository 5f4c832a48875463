// The watchdog's two programs in the kernel. Each frame of a port meets them in this order:
//
//   gate      the filter of the engine's rings: lets the frame in while the engine's lease runs
//   stand_in  at tc's ingress: notes who opened the flow, and judges the frame if no ring took it
//
// One decision, the gate's, says who has a frame, so none is forwarded twice. An engine that has
// ended has no gate, and one that hangs loses its lease. Neither case needs a process.
#include <linux/if_packet.h>
#include <linux/pkt_cls.h>

#include "classify.h"

#define SECOND 1000000000ULL
#define DATAGRAM_TIMEOUT (30 * SECOND)

// By side. Its members are written one by one, so the two directions can race.
typedef struct {
    __u64 seen_at;
    __u8 heard[2];
    __u8 opened[2]; // it has sent something that opens a flow
    __u8 first;
} Flow;

// The verdict on a first fragment, for the others.
typedef struct {
    Verdict verdict;
    __u64 seen_at, epoch, end;
} Datagram;

#define MAP(name, kind, count, Key, Value, flags)                                                  \
    struct {                                                                                       \
        __uint(type, kind);                                                                        \
        __uint(max_entries, count);                                                                \
        __uint(map_flags, flags);                                                                  \
        __uint(key_size, sizeof(Key));                                                             \
        __uint(value_size, sizeof(Value));                                                         \
    } name SEC(".maps")

MAP(lease, BPF_MAP_TYPE_ARRAY, 1, __u32, Lease, BPF_F_MMAPABLE);
// A frame goes from the gate to tc on one core, with no other in between.
MAP(is_taken, BPF_MAP_TYPE_PERCPU_ARRAY, 1, __u32, __u32, 0);
MAP(flows, BPF_MAP_TYPE_LRU_HASH, 1 << 18, FlowKey, Flow, 0);
MAP(datagrams, BPF_MAP_TYPE_LRU_HASH, 1 << 14, FlowKey, Datagram, 0);
MAP(accounts, BPF_MAP_TYPE_HASH, 1 << 17, __u64, KernelAccount, BPF_F_NO_PREALLOC);

// Its one member is replaced whole.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(
        values, struct {
            __uint(type, BPF_MAP_TYPE_ARRAY);
            __uint(max_entries, 1);
            __uint(map_flags, BPF_F_INNER_MAP);
            __uint(key_size, sizeof(__u32));
            __uint(value_size, sizeof(BankRow));
        });
} banks SEC(".maps");

// The interfaces' indexes, which the agent fills in.
const volatile __u32 ports[2] SEC(".rodata.ports") = {0};

static __always_inline void *only_member(void *map) {
    __u32 first = 0;
    return bpf_map_lookup_elem(map, &first);
}

SEC("socket")
int pass_gate(struct __sk_buff *frame) {
    const Lease *held = only_member(&lease);
    __u32 *taken = only_member(&is_taken);
    if (!held || !taken || frame->pkt_type == PACKET_OUTGOING)
        return 0;
    *taken = bpf_ktime_get_ns() < held->until;
    return *taken ? -1 : 0;
}

static __always_inline bool has_timed_out(const Flow *flow, const FlowKey *key, __u64 now) {
    void *bank = key->protocol == IPPROTO_TCP ? NULL : only_member(&banks);
    const BankRow *row = bank ? row_at(bank, 0) : NULL;
    if (!row)
        return false;
    const __u64 *timeouts = row->head.datagram_timeouts;
    return now > flow->seen_at + (flow->heard[0] && flow->heard[1] ? timeouts[1] : timeouts[0]);
}

// Adds the packet to what is known of its flow, and copies that to `noted`.
__noinline int note_flow(const Packet *packet, Flow *noted) {
    const Lease *held = only_member(&lease);
    if (!packet || !noted || !held)
        return 0;
    FlowKey key = packet->key;
    __u64 now = bpf_ktime_get_ns();
    Flow *known = bpf_map_lookup_elem(&flows, &key);
    bool is_new = !known || has_timed_out(known, &key, now);
    Flow fresh = {.first = packet->side}, *flow = is_new ? &fresh : known;
    // If the engine's frames have not come by here, any datagram may be a reply.
    bool opens = packet->role == OPENING || (packet->role == DATAGRAM && !held->is_blind);
    __u32 side = packet->side & 1;
    flow->seen_at = now;
    flow->heard[side] = true;
    if (opens)
        flow->opened[side] = true;
    if (is_new)
        bpf_map_update_elem(&flows, &key, &fresh, BPF_ANY);
    *noted = *flow;
    return 0;
}

// Which end's verdict is the flow's, of those that they would get as its client. An end that is
// denied has opened nothing. Where it is not known who has, a closed verdict goes before an open
// one.
static __always_inline __u32 choose_client(const Packet *packet, const Flow *flow, __u64 inside,
                                           __u64 outside) {
    if (packet->role == OPENING)
        return packet->side;
    bool is_known = flow->opened[0] || flow->opened[1];
    bool may_be_inside = inside != FATE_DENIED && (!is_known || flow->opened[INSIDE_PORT]);
    bool may_be_outside = outside != FATE_DENIED && (!is_known || flow->opened[OUTSIDE_PORT]);
    if (is_known && may_be_inside && may_be_outside && packet->role == DATAGRAM)
        return flow->first;
    if (may_be_inside && inside != FATE_OPEN)
        return INSIDE_PORT;
    if (may_be_outside && outside != FATE_OPEN)
        return OUTSIDE_PORT;
    if (may_be_inside && flow->heard[INSIDE_PORT])
        return INSIDE_PORT;
    if (may_be_outside && flow->heard[OUTSIDE_PORT])
        return OUTSIDE_PORT;
    return flow->opened[!packet->side] ? !packet->side : packet->side;
}

// What a host sends from before it has an address, or to its neighbours only.
static __always_inline bool is_local(const FlowKey *key) {
    const WideAddress *source = &key->addresses[INSIDE_PORT];
    return !(source->high | source->low) ||
           (key->is_ipv6 ? source->high >> 54 == 0xfe80 >> 6 : source->low >> 16 == 0xa9fe);
}

static __always_inline bool may_be_tunnel(const BankHead *head, const FlowKey *key) {
    if (key->protocol != IPPROTO_UDP)
        return false;
    for (__u32 i = 0; i < MOST_TUNNEL_PORTS && i < head->tunnel_port_count; i++)
        if (head->tunnel_ports[i] == key->ports[0] || head->tunnel_ports[i] == key->ports[1])
            return true;
    return head->tunnel_port_count > MOST_TUNNEL_PORTS;
}

// By the bank alone. `verdict` comes unjudged, and stays so if the bank is not the engine's last.
__noinline int judge(const Packet *packet, const Flow *flow, Verdict *verdict) {
    const Lease *held = only_member(&lease);
    void *bank = only_member(&banks);
    const BankRow *row = bank ? row_at(bank, 0) : NULL;
    if (!packet || !flow || !verdict || !held || !row || row->head.epoch != held->epoch)
        return 0;
    const BankHead *head = &row->head;
    const FlowKey *key = &packet->key;
    Fate of_link_control = head->passes_link_control ? FATE_OPEN : FATE_CLOSED;
    if (packet->role == LINK_CONTROL) {
        verdict->fate = of_link_control;
        return 0;
    }
    bool is_scoped;
    const ScopeRow *scope = find_scope(bank, head, key, &is_scoped);
    RowSlice own = scope ? scope->entries : (RowSlice){0};
    verdict->tenant = scope ? scope->account : NO_ACCOUNT;
    if (packet->side == INSIDE_PORT && is_scoped && !scope && !is_local(key)) {
        verdict->fate = FATE_SPOOFED;
    } else if (packet->role == DISCOVERY) {
        *verdict = (Verdict){.fate = of_link_control};
    } else if (packet->role >= OPENING && !may_be_tunnel(head, key)) {
        Verdict inside = *verdict, outside = *verdict;
        classify(bank, head, own, key, INSIDE_PORT, &inside);
        classify(bank, head, own, key, OUTSIDE_PORT, &outside);
        *verdict = choose_client(packet, flow, inside.fate, outside.fate) ? outside : inside;
    }
    return 0;
}

static __always_inline bool is_same(const WideAddress *a, const WideAddress *b) {
    return a->high == b->high && a->low == b->low;
}

// An ICMP error has the fate of the known flow that it quotes, if it goes to the quoted sender.
__noinline int judge_error(struct __sk_buff *frame, const Packet *error, Verdict *verdict) {
    if (!error || !verdict)
        return 0;
    Packet quoted = {
        .key = {.vlans = {error->key.vlans[0], error->key.vlans[1]}, .is_ipv6 = error->key.is_ipv6},
        .side = !error->side,
        .at = error->at,
        .end = error->end,
        .is_quoted = true};
    quoted.role = parse_ip(frame, &quoted);
    const WideAddress *ends = error->key.addresses, *quoted_ends = quoted.key.addresses;
    bool is_for_sender = quoted.side == INSIDE_PORT
                             ? is_same(&ends[INSIDE_PORT], &quoted_ends[INSIDE_PORT])
                             : is_same(&ends[OUTSIDE_PORT], &quoted_ends[OUTSIDE_PORT]);
    const Flow *flow = bpf_map_lookup_elem(&flows, &quoted.key);
    if (!flow || !is_for_sender || quoted.role < OPENING)
        return 0;
    __u64 tenant = verdict->tenant;
    judge(&quoted, flow, verdict);
    if (verdict->tenant != tenant)
        *verdict = (Verdict){tenant, .fate = FATE_UNJUDGED};
    return 0;
}

// Later fragments follow the first, unless they could overwrite what it was judged by.
__noinline int follow_datagram(const Packet *packet, Verdict *verdict) {
    const Lease *held = only_member(&lease);
    if (!packet || !verdict || !held)
        return 0;
    FlowKey key = packet->key;
    key.protocol = 0;
    key.ports[0] = packet->fragment_id;
    key.ports[1] = packet->side;
    Datagram own = {*verdict, bpf_ktime_get_ns(), held->epoch, packet->fragment_end};
    if (!packet->fragment_at)
        return (int)bpf_map_update_elem(&datagrams, &key, &own, BPF_ANY);
    const Datagram *first = packet->role == OPAQUE ? NULL : bpf_map_lookup_elem(&datagrams, &key);
    if (first && first->epoch == own.epoch && own.seen_at < first->seen_at + DATAGRAM_TIMEOUT &&
        packet->fragment_at >= first->end)
        *verdict = first->verdict;
    return 0;
}

__noinline int count(__u64 id, __u64 fate, __u32 bytes) {
    if (id == NO_ACCOUNT || fate >= FATES)
        return 0;
    KernelAccount *account = bpf_map_lookup_elem(&accounts, &id);
    if (!account) {
        KernelAccount fresh = {.since = bpf_ktime_get_ns()};
        bpf_map_update_elem(&accounts, &id, &fresh, BPF_NOEXIST);
        account = bpf_map_lookup_elem(&accounts, &id);
    }
    if (account) {
        __sync_fetch_and_add(&account->frames[fate], 1);
        __sync_fetch_and_add(&account->bytes, bytes);
    }
    return 0;
}

// Like the engine, it forwards a copy, and leaves the frame to whatever else the machine does with
// it.
SEC("tc")
int pass_stand_in(struct __sk_buff *frame) {
    Lease *held = only_member(&lease);
    __u32 *taken = only_member(&is_taken);
    if (!held || !taken)
        return TC_ACT_UNSPEC;
    bool is_the_engines = *taken;
    *taken = false;

    Packet packet = {.side = frame->ifindex == ports[INSIDE_PORT] ? INSIDE_PORT : OUTSIDE_PORT};
    Flow flow = {0};
    packet.role = parse_frame(frame, &packet);
    if (packet.role >= OPENING)
        note_flow(&packet, &flow);
    if (is_the_engines)
        return TC_ACT_UNSPEC;

    Verdict verdict = {.fate = FATE_UNJUDGED};
    if (packet.role != OPAQUE)
        judge(&packet, &flow, &verdict);
    if (packet.role == ERROR && verdict.fate == FATE_UNJUDGED)
        judge_error(frame, &packet, &verdict);
    if (packet.is_fragment)
        follow_datagram(&packet, &verdict);
    if (verdict.fate == FATE_OPEN) {
        held->has_stood_in = true;
        __u32 exit = packet.side == INSIDE_PORT ? ports[OUTSIDE_PORT] : ports[INSIDE_PORT];
        if (bpf_clone_redirect(frame, exit, 0) != 0)
            verdict.fate = FATE_UNSENT;
    }
    __u32 bytes = frame->len + (frame->vlan_present ? 4 : 0);
    count(verdict.policy, verdict.fate, bytes);
    count(verdict.tenant, verdict.fate, bytes);
    count(DEVICE_ACCOUNT, verdict.fate, bytes);
    return TC_ACT_UNSPEC;
}

char LICENCE[] SEC("license") = "Apache-2.0";
