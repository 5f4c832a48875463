// Generated from protocol/contract.toml by `make generate`. Do not edit.
// clang-format off
#ifndef PASS_CONTRACT_H
#define PASS_CONTRACT_H

#include <stdbool.h>
#include <stdint.h>

#define PASS_WIRE_VERSION 1 // Of the messages between a target and its host
#define PASS_BEAT 64 // A frame within a message starts at a multiple of this many bytes
#define PASS_MAX_VERDICTS 89 // In one batch, which then fits an MTU of 1,500
#define PASS_MAX_FID 1048575 // The highest fid
#define PASS_MAX_PRIORITY 2147483647 // The highest number, which is the worst priority
#define PASS_MAX_WEIGHT 1000 // Of a tenant
#define PASS_MAX_CHAIN 8 // Functions in one chain
#define PASS_MAX_NAME 64 // Characters in the name of a function or a rule set
#define PASS_FIRST_LEASE 30 // Seconds for which a target marks a flow that it has no room for
#define PASS_BMV2_INSIDE_PORT 1 // The switch's port to the tenants
#define PASS_BMV2_OUTSIDE_PORT 2 // Its port to everybody else
#define PASS_BMV2_FUNCTION_PORT 3 // Its link to the engine
#define PASS_BMV2_TRACE_PORT 5 // Where it sends each frame behind its metadata, if asked to
#define PASS_BMV2_LOOPS 8 // Ports without an interface, in which held packets circle
#define PASS_BMV2_FIRST_LOOP 8 // The first of them
#define PASS_BMV2_LOOP_STRIDE 4 // From one to the next, so that one egress thread serves all
#define PASS_BMV2_FIDS 16384 // The fids that the switch has counters for
#define PASS_BMV2_OUTCOMES 32 // Counters for each of them
#define PASS_BMV2_FLOWS 65536 // The most that its flow table holds
#define PASS_BMV2_WAYS 4 // Slots that a flow may have
#define PASS_BMV2_MARKS 262144 // The most marks for flows that are the host's

enum pass_path {
    PASS_PATH_PFW = 1, // The stateless firewall
    PASS_PATH_SFW = 2, // The stateful firewall
    PASS_PATH_IDS = 4, // The IDS
    PASS_PATH_OUTSIDE = 8, // One or more outside functions
};

enum pass_drop_reason {
    PASS_DROP_REASON_RULE = 1, // packets completed the match of a drop or reject rule
    PASS_DROP_REASON_FLOW = 2, // packets came after their flow was dropped
    PASS_DROP_REASON_DATAGRAM = 3, // fragments had the id of a datagram that was just dropped or completed
    PASS_DROP_REASON_CONFLICT = 4, // packets overlapped earlier ones with other bytes
    PASS_DROP_REASON_UNTRACKED = 5, // TCP packets could not be inspected as part of their stream
    PASS_DROP_REASON_MALFORMED = 6, // frames could not be parsed
    PASS_DROP_REASON_POLICY = 7, // packets were denied by a policy
    PASS_DROP_REASON_STATE = 8, // packets fitted no state of their connection
    PASS_DROP_REASON_SPOOFED = 9, // packets came from inside with a source outside their segment's scopes
    PASS_DROP_REASON_NO_ENTRY = 10, // packets matched no entry
    PASS_DROP_REASON_NOT_IP = 11, // frames carried no IP, and the device denies those
    PASS_DROP_REASON_FLOWS_FULL = 12, // packets found no room in the flow table
    PASS_DROP_REASON_FUNCTION = 13, // packets were dropped by an outside function
    PASS_DROP_REASON_FUNCTION_DOWN = 14, // packets failed closed: an outside function was down or behind
    PASS_DROP_REASON_LIMIT = 15, // packets failed closed: a rule ran into its limit on them
    PASS_DROP_REASON_DEADLINE = 16, // packets failed closed: their verdict missed its deadline
    PASS_DROP_REASON_OVERLOAD = 17, // packets were beyond their tenant's share of an overloaded device
    PASS_DROP_REASON_RING = 18, // frames found the receive ring full
    PASS_DROP_REASON_SEND = 19, // frames were refused by the interface that they were to leave by
};

// REASON(number, counter)
#define PASS_DROP_REASONS(REASON) \
    REASON(1, "drop.rule") \
    REASON(2, "drop.flow") \
    REASON(3, "drop.datagram") \
    REASON(4, "drop.conflict") \
    REASON(5, "drop.untracked") \
    REASON(6, "drop.malformed") \
    REASON(7, "drop.policy") \
    REASON(8, "drop.state") \
    REASON(9, "drop.spoofed") \
    REASON(10, "drop.no_entry") \
    REASON(11, "drop.not_ip") \
    REASON(12, "drop.flows_full") \
    REASON(13, "drop.function") \
    REASON(14, "drop.function_down") \
    REASON(15, "drop.limit") \
    REASON(16, "drop.deadline") \
    REASON(17, "drop.overload") \
    REASON(18, "drop.ring") \
    REASON(19, "drop.send")

enum pass_action {
    PASS_ACTION_TO_PORT = 0, // It leaves by the other port, and the host does not see it
    PASS_ACTION_TO_CPU = 1, // The host is to see it
    PASS_ACTION_DROP = 2, // It is dropped
};

enum pass_tcp_state {
    PASS_TCP_STATE_NONE = 0, // Not TCP, or nothing has fitted yet
    PASS_TCP_STATE_SYN_SENT = 1, // One end has sent a SYN
    PASS_TCP_STATE_SYN_RECEIVED = 2, // Both have, and one SYN is not yet acknowledged
    PASS_TCP_STATE_ESTABLISHED = 3, // Both SYNs are acknowledged, or the connection was picked up
    PASS_TCP_STATE_HALF_CLOSED = 4, // One end has sent a FIN
    PASS_TCP_STATE_CLOSING = 5, // Both have, and one FIN is not yet acknowledged
    PASS_TCP_STATE_TIME_WAIT = 6, // Both FINs are acknowledged
    PASS_TCP_STATE_RESET = 7, // One end has sent an exact reset
};

enum pass_http_method {
    PASS_HTTP_METHOD_NONE = 0, // The TCP payload starts with none of these
    PASS_HTTP_METHOD_GET = 1, // It starts with `GET` and a space
    PASS_HTTP_METHOD_HEAD = 2, // It starts with `HEAD` and a space
    PASS_HTTP_METHOD_POST = 3, // It starts with `POST` and a space
    PASS_HTTP_METHOD_PUT = 4, // It starts with `PUT` and a space
    PASS_HTTP_METHOD_DELETE = 5, // It starts with `DELETE` and a space
    PASS_HTTP_METHOD_CONNECT = 6, // It starts with `CONNECT` and a space
    PASS_HTTP_METHOD_OPTIONS = 7, // It starts with `OPTIONS` and a space
    PASS_HTTP_METHOD_TRACE = 8, // It starts with `TRACE` and a space
    PASS_HTTP_METHOD_PATCH = 9, // It starts with `PATCH` and a space
};

enum pass_verdict_kind {
    PASS_VERDICT_KIND_PASS = 0, // Forward the packet
    PASS_VERDICT_KIND_DROP = 1, // Drop the packet
    PASS_VERDICT_KIND_DROP_FLOW = 2, // Drop the packet, and the rest of its flow
    PASS_VERDICT_KIND_BYPASS_FLOW = 3, // Forward the packet, and keep the rest of its flow from the host
    PASS_VERDICT_KIND_EXPECT = 4, // Open a pinhole for a flow that is related to the packet's
    PASS_VERDICT_KIND_INJECT = 5, // Send the frame that follows the batch
};

enum pass_fate {
    PASS_FATE_NONE = 0, // The host has said nothing of the flow
    PASS_FATE_DROPPED = 1, // After `DROP_FLOW`
    PASS_FATE_BYPASSED = 2, // After `BYPASS_FLOW`
};

enum pass_outcome {
    PASS_OUTCOME_TO_HOST = 0, // The host got it, and counts it
    PASS_OUTCOME_PASSED = 1, // It passed, and the host had no part in it
    PASS_OUTCOME_DROP_POLICY = 2, // `drop.policy`
    PASS_OUTCOME_DROP_STATE = 3, // `drop.state`
    PASS_OUTCOME_DROP_FLOW = 4, // `drop.flow`
    PASS_OUTCOME_DROP_SPOOFED = 5, // `drop.spoofed`
    PASS_OUTCOME_DROP_NO_ENTRY = 6, // `drop.no_entry`
    PASS_OUTCOME_DROP_NOT_IP = 7, // `drop.not_ip`
    PASS_OUTCOME_DROP_FLOWS_FULL = 8, // `drop.flows_full`, while the host is down
    PASS_OUTCOME_DROP_DOWN = 9, // `drop.function_down`: it needed the host, which is down
    PASS_OUTCOME_DROP_OVERLOAD = 10, // `drop.overload`: it got no credit
    PASS_OUTCOME_OPEN_DOWN = 11, // `open.function_down`
    PASS_OUTCOME_OPEN_OVERLOAD = 12, // `open.overload`
    PASS_OUTCOME_AUDITED_POLICY = 13, // An audited `drop.policy` that the host did not get
    PASS_OUTCOME_AUDITED_STATE = 14, // An audited `drop.state` that the host did not get
    PASS_OUTCOME_THEN_DROP_DEADLINE = 15, // `drop.deadline`
    PASS_OUTCOME_THEN_OPEN_DEADLINE = 16, // `open.deadline`
    PASS_OUTCOME_THEN_DROP_FLOW = 17, // `drop.flow`: it waited behind a `DROP_FLOW`
    PASS_OUTCOME_THEN_DROP_OVERLOAD = 18, // `drop.overload`: it came back early, and could not be held
    PASS_OUTCOME_LATE_VERDICT = 19, // A verdict came for a packet that was settled
    PASS_OUTCOME_BAD_MESSAGE = 20, // The host sent what is no message
};

// What a target puts in front of a frame for its host.
struct pass_metadata {
    uint32_t user; // For a header half of the user's own
    uint32_t flow_hash; // Keyed, and the same for both directions of a flow
    uint32_t steer; // The target's to choose, so as to pick a receive queue
    uint16_t epoch; // The low bits of the epoch of the tables that judged it
    uint16_t lane; // Its reorder lane. All packets of a flow have the same
    uint32_t sequence; // Counts the packets that its lane sends to the host, and wraps
    uint16_t tenant; // Whose flow it is
    uint8_t action; // What the header halves made of it
    bool from_outside; // The ingress port
    bool to_client; // The direction within its flow
    uint32_t fid; // Its entry
    uint8_t path; // The functions that are still to see it
    uint8_t tcp_state; // After this packet
    uint8_t http_method; // The IDS hint
    uint8_t drop_reason; // Why it is dropped, or would be
    bool unclassified; // The target could not judge it, and the host is to
    bool wants_verdict; // It waits for a verdict. Else this is a mirror's copy
    bool audited; // `drop_reason` is only to be logged and counted
    bool resumed; // Packets of its flow have passed unseen by the host
    uint16_t network_at; // The innermost IP header, in bytes from the frame's start
    uint16_t transport_at; // Its transport header
    uint16_t payload_at; // Its payload
    uint32_t flow; // The target's own name for this incarnation of the flow
};

#define PASS_METADATA_SIZE 64
// FIXED(first bit, bits, value), FIELD(name, first bit, bits, highest value)
#define PASS_METADATA_LAYOUT(FIXED, FIELD) \
    FIXED(0, 48, 0x25041535300) \
    FIXED(48, 16, 0x200) \
    FIXED(96, 16, 0x800) \
    FIXED(112, 32, 0x45000032) \
    FIXED(184, 8, 0xfd) \
    FIXED(272, 8, 0x1) \
    FIXED(280, 8, 0x1) \
    FIELD(user, 64, 32, 0xffffffff) \
    FIELD(flow_hash, 208, 32, 0xffffffff) \
    FIELD(steer, 240, 32, 0xffffffff) \
    FIELD(epoch, 288, 16, 0xffff) \
    FIELD(lane, 304, 16, 0xffff) \
    FIELD(sequence, 320, 32, 0xffffffff) \
    FIELD(tenant, 352, 16, 0xffff) \
    FIELD(action, 368, 2, 0x2) \
    FIELD(from_outside, 370, 1, 0x1) \
    FIELD(to_client, 371, 1, 0x1) \
    FIELD(fid, 372, 20, 0xfffff) \
    FIELD(path, 392, 8, 0xff) \
    FIELD(tcp_state, 400, 4, 0x7) \
    FIELD(http_method, 404, 4, 0x9) \
    FIELD(drop_reason, 408, 8, 0xff) \
    FIELD(unclassified, 416, 1, 0x1) \
    FIELD(wants_verdict, 417, 1, 0x1) \
    FIELD(audited, 418, 1, 0x1) \
    FIELD(resumed, 419, 1, 0x1) \
    FIELD(network_at, 432, 16, 0xffff) \
    FIELD(transport_at, 448, 16, 0xffff) \
    FIELD(payload_at, 464, 16, 0xffff) \
    FIELD(flow, 480, 32, 0xffffffff)

// What the host puts in front of its verdicts.
struct pass_batch {
    uint8_t count; // How many verdicts follow
    uint16_t frame_length; // Of the frame that follows them, or zero
};

#define PASS_BATCH_SIZE 48
// FIXED(first bit, bits, value), FIELD(name, first bit, bits, highest value)
#define PASS_BATCH_LAYOUT(FIXED, FIELD) \
    FIXED(0, 48, 0x25041535301) \
    FIXED(48, 48, 0x25041535300) \
    FIXED(96, 16, 0x88b5) \
    FIXED(112, 8, 0x1) \
    FIXED(120, 8, 0x2) \
    FIELD(count, 128, 8, 0xff) \
    FIELD(frame_length, 144, 16, 0xffff)

// What the host says of one packet.
struct pass_verdict {
    uint8_t verdict_kind; // What to do
    uint8_t drop_reason; // With `DROP` and `DROP_FLOW`. With `PASS`, why the host has not tracked the packet: its flow is then `resumed`
    uint16_t lane; // From the packet's metadata
    uint32_t sequence; // From the packet's metadata
    uint32_t flow; // From the packet's metadata
    uint16_t server_port; // With `EXPECT`: the port that the new flow goes to
    uint8_t protocol; // With `EXPECT`: TCP, UDP or SCTP
    bool server_listens; // With `EXPECT`: that port is at this flow's server, not its client
    bool to_outside; // The port that the packet, or the injected frame, leaves by
};

#define PASS_VERDICT_SIZE 16
// FIXED(first bit, bits, value), FIELD(name, first bit, bits, highest value)
#define PASS_VERDICT_LAYOUT(FIXED, FIELD) \
    FIELD(verdict_kind, 0, 8, 0x5) \
    FIELD(drop_reason, 8, 8, 0xff) \
    FIELD(lane, 16, 16, 0xffff) \
    FIELD(sequence, 32, 32, 0xffffffff) \
    FIELD(flow, 64, 32, 0xffffffff) \
    FIELD(server_port, 96, 16, 0xffff) \
    FIELD(protocol, 112, 8, 0xff) \
    FIELD(server_listens, 120, 1, 0x1) \
    FIELD(to_outside, 121, 1, 0x1)

// The host's claim to a flow, and the target's answer.
struct pass_claim {
    uint16_t tag; // The host's to choose. A claim that is sent again has the same
    uint16_t lease; // Seconds for which the key is the host's. Zero takes nothing and marks nothing
    bool answered; // It comes from the target
    bool has_flow; // The flow's state follows
    bool pinhole; // The key is a pinhole's, and its client's port is zero
    bool tunnelled; // The flow lies in one tunnel
    bool ipv6; // The family of its addresses
    uint8_t protocol; // Its IP protocol
    uint16_t outer_vlan; // Or zero
    uint16_t inner_vlan; // Or zero
    uint32_t vni; // Or zero
    uint16_t inside_port; // Of its inside end. ICMP has the query's type at both ends, plus 256 at the one that asks
    uint16_t outside_port; // Of its outside end
    uint64_t inside_high; // The address of its inside end
    uint64_t inside_low; // An IPv4 address is the lowest 32 bits
    uint64_t outside_high; // The address of its outside end
    uint64_t outside_low; // The rest of it
};

#define PASS_CLAIM_SIZE 64
// FIXED(first bit, bits, value), FIELD(name, first bit, bits, highest value)
#define PASS_CLAIM_LAYOUT(FIXED, FIELD) \
    FIXED(0, 48, 0x25041535302) \
    FIXED(48, 48, 0x25041535300) \
    FIXED(96, 16, 0x88b5) \
    FIXED(112, 8, 0x1) \
    FIXED(120, 8, 0x3) \
    FIELD(tag, 128, 16, 0xffff) \
    FIELD(lease, 144, 16, 0xffff) \
    FIELD(answered, 160, 1, 0x1) \
    FIELD(has_flow, 161, 1, 0x1) \
    FIELD(pinhole, 165, 1, 0x1) \
    FIELD(tunnelled, 166, 1, 0x1) \
    FIELD(ipv6, 167, 1, 0x1) \
    FIELD(protocol, 168, 8, 0xff) \
    FIELD(outer_vlan, 176, 12, 0xfff) \
    FIELD(inner_vlan, 188, 12, 0xfff) \
    FIELD(vni, 200, 24, 0xffffff) \
    FIELD(inside_port, 224, 16, 0xffff) \
    FIELD(outside_port, 240, 16, 0xffff) \
    FIELD(inside_high, 256, 64, 0xffffffffffffffff) \
    FIELD(inside_low, 320, 64, 0xffffffffffffffff) \
    FIELD(outside_high, 384, 64, 0xffffffffffffffff) \
    FIELD(outside_low, 448, 64, 0xffffffffffffffff)

// What a target remembers of a flow or a pinhole.
struct pass_flow_state {
    uint32_t generation; // Of its tenant
    uint32_t incarnation; // Differs from that of the flows that had its key before. A pinhole has its parent's
    uint32_t lifetime; // Milliseconds until it times out
    uint16_t tenant; // Whose flow it is
    uint8_t tcp_state; // After its last packet
    uint8_t fate; // What the host has said of it
    bool client_outside; // Its client is its outside end
    bool guessed; // Its opening was not seen, so its client is the end with the better entry
    bool audited; // Its entry was under `audit` when its last packet passed
    bool resumed; // As in the metadata
    bool asked; // An ICMP query has passed
    bool first_outside; // The end that was heard first is the outside one
    bool confirmed; // That end has sent again after an answer
    bool picked_up; // Its numbers are not checked
    bool reset_by_outside; // Which end sent the exact reset
    bool has_parent; // It is a pinhole, or came through one
    uint16_t parent_inside_port; // Of the flow that asked for the pinhole
    uint16_t parent_outside_port; // Its other port
    uint8_t parent_protocol; // Its protocol
    bool parent_client_outside; // Its client is its outside end
    bool has_rival; // A SYN has been judged as a new flow, and waits for its answer
    bool rival_outside; // The outside end sent that SYN
    bool rival_has_scale; // It offered a window scale
    uint8_t rival_scale; // That scale, at most 14
    uint32_t rival_isn; // Its sequence number
    uint32_t rival_next; // The number after it
};

#define PASS_FLOW_STATE_SIZE 32
// FIXED(first bit, bits, value), FIELD(name, first bit, bits, highest value)
#define PASS_FLOW_STATE_LAYOUT(FIXED, FIELD) \
    FIELD(generation, 0, 32, 0xffffffff) \
    FIELD(incarnation, 32, 32, 0xffffffff) \
    FIELD(lifetime, 64, 32, 0xffffffff) \
    FIELD(tenant, 96, 16, 0xffff) \
    FIELD(tcp_state, 112, 4, 0x7) \
    FIELD(fate, 116, 2, 0x2) \
    FIELD(client_outside, 118, 1, 0x1) \
    FIELD(guessed, 119, 1, 0x1) \
    FIELD(audited, 120, 1, 0x1) \
    FIELD(resumed, 121, 1, 0x1) \
    FIELD(asked, 122, 1, 0x1) \
    FIELD(first_outside, 123, 1, 0x1) \
    FIELD(confirmed, 124, 1, 0x1) \
    FIELD(picked_up, 125, 1, 0x1) \
    FIELD(reset_by_outside, 126, 1, 0x1) \
    FIELD(has_parent, 127, 1, 0x1) \
    FIELD(parent_inside_port, 128, 16, 0xffff) \
    FIELD(parent_outside_port, 144, 16, 0xffff) \
    FIELD(parent_protocol, 160, 8, 0xff) \
    FIELD(parent_client_outside, 168, 1, 0x1) \
    FIELD(has_rival, 169, 1, 0x1) \
    FIELD(rival_outside, 170, 1, 0x1) \
    FIELD(rival_has_scale, 171, 1, 0x1) \
    FIELD(rival_scale, 172, 4, 0xf) \
    FIELD(rival_isn, 176, 32, 0xffffffff) \
    FIELD(rival_next, 208, 32, 0xffffffff)

// What a target remembers of one end of a flow.
struct pass_flow_end {
    uint32_t isn; // The number of its SYN
    uint32_t next; // After the last that it has sent
    uint32_t acked; // How far its peer has acknowledged
    uint32_t limit; // The highest acknowledgment plus window from its peer
    uint32_t widest; // The largest window from its peer
    uint32_t fin; // The number after its FIN
    bool heard; // It has sent anything but a reset
    bool sent_syn; // It has sent a SYN
    bool opened; // That SYN had no ACK
    bool syn_acked; // Its peer has acknowledged it
    bool sent_fin; // It has sent a FIN
    bool fin_acked; // Its peer has acknowledged that
    bool has_scale; // Its SYN offered a window scale
    uint8_t scale; // That scale, at most 14
};

#define PASS_FLOW_END_SIZE 32
// FIXED(first bit, bits, value), FIELD(name, first bit, bits, highest value)
#define PASS_FLOW_END_LAYOUT(FIXED, FIELD) \
    FIELD(isn, 0, 32, 0xffffffff) \
    FIELD(next, 32, 32, 0xffffffff) \
    FIELD(acked, 64, 32, 0xffffffff) \
    FIELD(limit, 96, 32, 0xffffffff) \
    FIELD(widest, 128, 32, 0xffffffff) \
    FIELD(fin, 160, 32, 0xffffffff) \
    FIELD(heard, 192, 1, 0x1) \
    FIELD(sent_syn, 193, 1, 0x1) \
    FIELD(opened, 194, 1, 0x1) \
    FIELD(syn_acked, 195, 1, 0x1) \
    FIELD(sent_fin, 196, 1, 0x1) \
    FIELD(fin_acked, 197, 1, 0x1) \
    FIELD(has_scale, 198, 1, 0x1) \
    FIELD(scale, 204, 4, 0xf)

#endif
