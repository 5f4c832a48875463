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
    uint8_t drop_reason; // With `DROP` and `DROP_FLOW`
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

#endif
