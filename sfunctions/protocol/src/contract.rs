//! Generated from protocol/contract.toml by `make generate`. Do not edit.

use crate::layout::{layout, numbered};

/// Of the messages between a target and its host.
pub const WIRE_VERSION: u32 = 1;
/// A frame within a message starts at a multiple of this many bytes.
pub const BEAT: u32 = 64;
/// In one batch, which then fits an MTU of 1,500.
pub const MAX_VERDICTS: u32 = 89;
/// The highest fid.
pub const MAX_FID: u32 = 1048575;
/// The highest number, which is the worst priority.
pub const MAX_PRIORITY: u32 = 2147483647;
/// Of a tenant.
pub const MAX_WEIGHT: u32 = 1000;
/// Functions in one chain.
pub const MAX_CHAIN: u32 = 8;
/// Characters in the name of a function or a rule set.
pub const MAX_NAME: u32 = 64;
/// Seconds for which a target marks a flow that it has no room for.
pub const FIRST_LEASE: u32 = 30;
/// The switch's port to the tenants.
pub const BMV2_INSIDE_PORT: u32 = 1;
/// Its port to everybody else.
pub const BMV2_OUTSIDE_PORT: u32 = 2;
/// Its link to the engine.
pub const BMV2_FUNCTION_PORT: u32 = 3;
/// Where it sends each frame behind its metadata, if asked to.
pub const BMV2_TRACE_PORT: u32 = 5;
/// Ports without an interface, in which held packets circle.
pub const BMV2_LOOPS: u32 = 8;
/// The first of them.
pub const BMV2_FIRST_LOOP: u32 = 8;
/// From one to the next, so that one egress thread serves all.
pub const BMV2_LOOP_STRIDE: u32 = 4;
/// The fids that the switch has counters for.
pub const BMV2_FIDS: u32 = 16384;
/// Counters for each of them.
pub const BMV2_OUTCOMES: u32 = 32;
/// The most that its flow table holds.
pub const BMV2_FLOWS: u32 = 65536;
/// Slots that a flow may have.
pub const BMV2_WAYS: u32 = 4;
/// The most marks for flows that are the host's.
pub const BMV2_MARKS: u32 = 262144;

/// The bits of a path.
pub mod path {
    /// The stateless firewall.
    pub const PFW: u8 = 1;
    /// The stateful firewall.
    pub const SFW: u8 = 2;
    /// The IDS.
    pub const IDS: u8 = 4;
    /// One or more outside functions.
    pub const OUTSIDE: u8 = 8;
}

pass_counters::counters! {
    /// Why a packet was not forwarded.
    pub enum DropReason {
        Rule => "drop.rule", "packets completed the match of a drop or reject rule", "";
        Flow => "drop.flow", "packets came after their flow was dropped", "";
        Datagram => "drop.datagram", "fragments had the id of a datagram that was just dropped or completed", "";
        Conflict => "drop.conflict", "packets overlapped earlier ones with other bytes", "";
        Untracked => "drop.untracked", "TCP packets could not be inspected as part of their stream", "";
        Malformed => "drop.malformed", "frames could not be parsed", "";
        Policy => "drop.policy", "packets were denied by a policy", "";
        State => "drop.state", "packets fitted no state of their connection", "";
        Spoofed => "drop.spoofed", "packets came from inside with a source outside their segment's scopes", "";
        NoEntry => "drop.no_entry", "packets matched no entry", "";
        NotIp => "drop.not_ip", "frames carried no IP, and the device denies those", "";
        FlowsFull => "drop.flows_full", "packets found no room in the flow table", "raise --set flow.memcap";
        Function => "drop.function", "packets were dropped by an outside function", "";
        FunctionDown => "drop.function_down", "packets failed closed: an outside function was down or behind", "";
        Limit => "drop.limit", "packets failed closed: a rule ran into its limit on them", "";
        Deadline => "drop.deadline", "packets failed closed: their verdict missed its deadline", "";
        Overload => "drop.overload", "packets were beyond their tenant's share of an overloaded device", "";
        Ring => "drop.ring", "frames found the receive ring full", "raise --set af-packet.ring-size";
        Send => "drop.send", "frames were refused by the interface that they were to leave by", "";
    }
}

impl DropReason {
    /// In the order of their numbers.
    pub const ALL: &[Self] = &[
        Self::Rule,
        Self::Flow,
        Self::Datagram,
        Self::Conflict,
        Self::Untracked,
        Self::Malformed,
        Self::Policy,
        Self::State,
        Self::Spoofed,
        Self::NoEntry,
        Self::NotIp,
        Self::FlowsFull,
        Self::Function,
        Self::FunctionDown,
        Self::Limit,
        Self::Deadline,
        Self::Overload,
        Self::Ring,
        Self::Send,
    ];
}

pass_counters::counters! {
    /// Why a packet was forwarded without all the verdicts that its chain asks for.
    pub enum Uninspected {
        FunctionDown => "open.function_down", "packets passed unseen by an outside function that was down or behind", "";
        Limit => "open.limit", "packets failed open: a rule ran into its limit on them", "";
        Deadline => "open.deadline", "packets failed open: their verdict missed its deadline", "";
        Overload => "open.overload", "packets passed uninspected because the device was overloaded", "";
    }
}

numbered! {
    Action {
        /// It leaves by the other port, and the host does not see it.
        ToPort = 0,
        /// The host is to see it.
        ToCpu = 1,
        /// It is dropped.
        Drop = 2,
    }
}

numbered! {
    TcpState {
        /// Not TCP, or nothing has fitted yet.
        None = 0,
        /// One end has sent a SYN.
        SynSent = 1,
        /// Both have, and one SYN is not yet acknowledged.
        SynReceived = 2,
        /// Both SYNs are acknowledged, or the connection was picked up.
        Established = 3,
        /// One end has sent a FIN.
        HalfClosed = 4,
        /// Both have, and one FIN is not yet acknowledged.
        Closing = 5,
        /// Both FINs are acknowledged.
        TimeWait = 6,
        /// One end has sent an exact reset.
        Reset = 7,
    }
}

numbered! {
    HttpMethod {
        /// The TCP payload starts with none of these.
        None = 0,
        /// It starts with `GET` and a space.
        Get = 1,
        /// It starts with `HEAD` and a space.
        Head = 2,
        /// It starts with `POST` and a space.
        Post = 3,
        /// It starts with `PUT` and a space.
        Put = 4,
        /// It starts with `DELETE` and a space.
        Delete = 5,
        /// It starts with `CONNECT` and a space.
        Connect = 6,
        /// It starts with `OPTIONS` and a space.
        Options = 7,
        /// It starts with `TRACE` and a space.
        Trace = 8,
        /// It starts with `PATCH` and a space.
        Patch = 9,
    }
}

numbered! {
    VerdictKind {
        /// Forward the packet.
        Pass = 0,
        /// Drop the packet.
        Drop = 1,
        /// Drop the packet, and the rest of its flow.
        DropFlow = 2,
        /// Forward the packet, and keep the rest of its flow from the host.
        BypassFlow = 3,
        /// Open a pinhole for a flow that is related to the packet's.
        Expect = 4,
        /// Send the frame that follows the batch.
        Inject = 5,
    }
}

numbered! {
    Fate {
        /// The host has said nothing of the flow.
        None = 0,
        /// After `DROP_FLOW`.
        Dropped = 1,
        /// After `BYPASS_FLOW`.
        Bypassed = 2,
    }
}

numbered! {
    Outcome {
        /// The host got it, and counts it.
        ToHost = 0,
        /// It passed, and the host had no part in it.
        Passed = 1,
        /// `drop.policy`.
        DropPolicy = 2,
        /// `drop.state`.
        DropState = 3,
        /// `drop.flow`.
        DropFlow = 4,
        /// `drop.spoofed`.
        DropSpoofed = 5,
        /// `drop.no_entry`.
        DropNoEntry = 6,
        /// `drop.not_ip`.
        DropNotIp = 7,
        /// `drop.flows_full`, while the host is down.
        DropFlowsFull = 8,
        /// `drop.function_down`: it needed the host, which is down.
        DropDown = 9,
        /// `drop.overload`: it got no credit.
        DropOverload = 10,
        /// `open.function_down`.
        OpenDown = 11,
        /// `open.overload`.
        OpenOverload = 12,
        /// An audited `drop.policy` that the host did not get.
        AuditedPolicy = 13,
        /// An audited `drop.state` that the host did not get.
        AuditedState = 14,
        /// `drop.deadline`.
        ThenDropDeadline = 15,
        /// `open.deadline`.
        ThenOpenDeadline = 16,
        /// `drop.flow`: it waited behind a `DROP_FLOW`.
        ThenDropFlow = 17,
        /// `drop.overload`: it came back early, and could not be held.
        ThenDropOverload = 18,
        /// A verdict came for a packet that was settled.
        LateVerdict = 19,
        /// The host sent what is no message.
        BadMessage = 20,
    }
}

layout! {
    /// What a target puts in front of a frame for its host.
    Metadata[64] {
        /// For a header half of the user's own.
        user: u32 = 64, 32;
        /// Keyed, and the same for both directions of a flow.
        flow_hash: u32 = 208, 32;
        /// The target's to choose, so as to pick a receive queue.
        steer: u32 = 240, 32;
        /// The low bits of the epoch of the tables that judged it.
        epoch: u16 = 288, 16;
        /// Its reorder lane. All packets of a flow have the same.
        lane: u16 = 304, 16;
        /// Counts the packets that its lane sends to the host, and wraps.
        sequence: u32 = 320, 32;
        /// Whose flow it is.
        tenant: u16 = 352, 16;
        /// What the header halves made of it.
        action: Action = 368, 2;
        /// The ingress port.
        from_outside: bool = 370, 1;
        /// The direction within its flow.
        to_client: bool = 371, 1;
        /// Its entry.
        fid: u32 = 372, 20;
        /// The functions that are still to see it.
        path: u8 = 392, 8;
        /// After this packet.
        tcp_state: TcpState = 400, 4;
        /// The IDS hint.
        http_method: HttpMethod = 404, 4;
        /// Why it is dropped, or would be.
        drop_reason: u8 = 408, 8;
        /// The target could not judge it, and the host is to.
        unclassified: bool = 416, 1;
        /// It waits for a verdict. Else this is a mirror's copy.
        wants_verdict: bool = 417, 1;
        /// `drop_reason` is only to be logged and counted.
        audited: bool = 418, 1;
        /// Packets of its flow have passed unseen by the host.
        resumed: bool = 419, 1;
        /// The innermost IP header, in bytes from the frame's start.
        network_at: u16 = 432, 16;
        /// Its transport header.
        transport_at: u16 = 448, 16;
        /// Its payload.
        payload_at: u16 = 464, 16;
        /// The target's own name for this incarnation of the flow.
        flow: u32 = 480, 32;
    } fixed {
        link_destination: 0x25041535300 = 0, 48;
        link_source: 0x200 = 48, 16;
        ether_type: 0x800 = 96, 16;
        ip_start: 0x45000032 = 112, 32;
        ip_protocol: 0xfd = 184, 8;
        version: 0x1 = 272, 8;
        message: 0x1 = 280, 8;
    }
}

layout! {
    /// What the host puts in front of its verdicts.
    Batch[48] {
        /// How many verdicts follow.
        count: u8 = 128, 8;
        /// Of the frame that follows them, or zero.
        frame_length: u16 = 144, 16;
    } fixed {
        link_destination: 0x25041535301 = 0, 48;
        link_source: 0x25041535300 = 48, 48;
        ether_type: 0x88b5 = 96, 16;
        version: 0x1 = 112, 8;
        message: 0x2 = 120, 8;
    }
}

layout! {
    /// What the host says of one packet.
    Verdict[16] {
        /// What to do.
        verdict_kind: VerdictKind = 0, 8;
        /// With `DROP` and `DROP_FLOW`. With `PASS`, why the host has not tracked the packet: its flow is then `resumed`.
        drop_reason: u8 = 8, 8;
        /// From the packet's metadata.
        lane: u16 = 16, 16;
        /// From the packet's metadata.
        sequence: u32 = 32, 32;
        /// From the packet's metadata.
        flow: u32 = 64, 32;
        /// With `EXPECT`: the port that the new flow goes to.
        server_port: u16 = 96, 16;
        /// With `EXPECT`: TCP, UDP or SCTP.
        protocol: u8 = 112, 8;
        /// With `EXPECT`: that port is at this flow's server, not its client.
        server_listens: bool = 120, 1;
        /// The port that the packet, or the injected frame, leaves by.
        to_outside: bool = 121, 1;
    } fixed {
    }
}

layout! {
    /// The host's claim to a flow, and the target's answer.
    Claim[64] {
        /// The host's to choose. A claim that is sent again has the same.
        tag: u16 = 128, 16;
        /// Seconds for which the key is the host's. Zero takes nothing and marks nothing.
        lease: u16 = 144, 16;
        /// It comes from the target.
        answered: bool = 160, 1;
        /// The flow's state follows.
        has_flow: bool = 161, 1;
        /// The key is a pinhole's, and its client's port is zero.
        pinhole: bool = 165, 1;
        /// The flow lies in one tunnel.
        tunnelled: bool = 166, 1;
        /// The family of its addresses.
        ipv6: bool = 167, 1;
        /// Its IP protocol.
        protocol: u8 = 168, 8;
        /// Or zero.
        outer_vlan: u16 = 176, 12;
        /// Or zero.
        inner_vlan: u16 = 188, 12;
        /// Or zero.
        vni: u32 = 200, 24;
        /// Of its inside end. ICMP has the query's type at both ends, plus 256 at the one that asks.
        inside_port: u16 = 224, 16;
        /// Of its outside end.
        outside_port: u16 = 240, 16;
        /// The address of its inside end.
        inside_high: u64 = 256, 64;
        /// An IPv4 address is the lowest 32 bits.
        inside_low: u64 = 320, 64;
        /// The address of its outside end.
        outside_high: u64 = 384, 64;
        /// The rest of it.
        outside_low: u64 = 448, 64;
    } fixed {
        link_destination: 0x25041535302 = 0, 48;
        link_source: 0x25041535300 = 48, 48;
        ether_type: 0x88b5 = 96, 16;
        version: 0x1 = 112, 8;
        message: 0x3 = 120, 8;
    }
}

layout! {
    /// What a target remembers of a flow or a pinhole.
    FlowState[32] {
        /// Of its tenant.
        generation: u32 = 0, 32;
        /// Differs from that of the flows that had its key before. A pinhole has its parent's.
        incarnation: u32 = 32, 32;
        /// Milliseconds until it times out.
        lifetime: u32 = 64, 32;
        /// Whose flow it is.
        tenant: u16 = 96, 16;
        /// After its last packet.
        tcp_state: TcpState = 112, 4;
        /// What the host has said of it.
        fate: Fate = 116, 2;
        /// Its client is its outside end.
        client_outside: bool = 118, 1;
        /// Its opening was not seen, so its client is the end with the better entry.
        guessed: bool = 119, 1;
        /// Its entry was under `audit` when its last packet passed.
        audited: bool = 120, 1;
        /// As in the metadata.
        resumed: bool = 121, 1;
        /// An ICMP query has passed.
        asked: bool = 122, 1;
        /// The end that was heard first is the outside one.
        first_outside: bool = 123, 1;
        /// That end has sent again after an answer.
        confirmed: bool = 124, 1;
        /// Its numbers are not checked.
        picked_up: bool = 125, 1;
        /// Which end sent the exact reset.
        reset_by_outside: bool = 126, 1;
        /// It is a pinhole, or came through one.
        has_parent: bool = 127, 1;
        /// Of the flow that asked for the pinhole.
        parent_inside_port: u16 = 128, 16;
        /// Its other port.
        parent_outside_port: u16 = 144, 16;
        /// Its protocol.
        parent_protocol: u8 = 160, 8;
        /// Its client is its outside end.
        parent_client_outside: bool = 168, 1;
        /// A SYN has been judged as a new flow, and waits for its answer.
        has_rival: bool = 169, 1;
        /// The outside end sent that SYN.
        rival_outside: bool = 170, 1;
        /// It offered a window scale.
        rival_has_scale: bool = 171, 1;
        /// That scale, at most 14.
        rival_scale: u8 = 172, 4;
        /// Its sequence number.
        rival_isn: u32 = 176, 32;
        /// The number after it.
        rival_next: u32 = 208, 32;
    } fixed {
    }
}

layout! {
    /// What a target remembers of one end of a flow.
    FlowEnd[32] {
        /// The number of its SYN.
        isn: u32 = 0, 32;
        /// After the last that it has sent.
        next: u32 = 32, 32;
        /// How far its peer has acknowledged.
        acked: u32 = 64, 32;
        /// The highest acknowledgment plus window from its peer.
        limit: u32 = 96, 32;
        /// The largest window from its peer.
        widest: u32 = 128, 32;
        /// The number after its FIN.
        fin: u32 = 160, 32;
        /// It has sent anything but a reset.
        heard: bool = 192, 1;
        /// It has sent a SYN.
        sent_syn: bool = 193, 1;
        /// That SYN had no ACK.
        opened: bool = 194, 1;
        /// Its peer has acknowledged it.
        syn_acked: bool = 195, 1;
        /// It has sent a FIN.
        sent_fin: bool = 196, 1;
        /// Its peer has acknowledged that.
        fin_acked: bool = 197, 1;
        /// Its SYN offered a window scale.
        has_scale: bool = 198, 1;
        /// That scale, at most 14.
        scale: u8 = 204, 4;
    } fixed {
    }
}
