// Generated from protocol/registers.toml by `make generate`. Do not edit.
// clang-format off
#ifndef PASS_REGISTERS_H
#define PASS_REGISTERS_H

#define PASS_OPENNIC_BASE 0x100000 // Of the plugin within BAR2
#define PASS_OPENNIC_MAGIC 0x50415353 // In `id`
#define PASS_OPENNIC_VERSION 0x1 // In `version`. It rises when a register moves or changes its meaning
#define PASS_OPENNIC_TUNNEL_PORTS 0x8 // Words in `tunnel_ports`
#define PASS_OPENNIC_TUNNEL_EXISTS 0x40000 // In such a word, above the port's number
#define PASS_OPENNIC_TUNNEL_IS_VXLAN 0x20000 // Without it, the host gets the frame. VXLAN wins over any other
#define PASS_OPENNIC_TUNNEL_EITHER_END 0x10000 // Without it, only the destination port counts
#define PASS_OPENNIC_LONGEST_DEADLINE 0x7a120 // In milliseconds
#define PASS_OPENNIC_LONGEST_FRAME 0x2580 // In bytes, on a port
#define PASS_OPENNIC_ANY_OUTCOME 0x1f // The `outcome` that stands for the sum of all
#define PASS_OPENNIC_SHELL_INSIDE_DROPS 0xb030 // In BAR2: the shell's count of the inside port's frames that had a wrong FCS, or found its buffer full before their last beat
#define PASS_OPENNIC_SHELL_OUTSIDE_DROPS 0xf030 // The same for the outside port
#define PASS_OPENNIC_SIZE 0x32c // Bytes of registers

enum pass_command {
    PASS_COMMAND_RESET = 1, // Takes `secret`, and empties both banks, the flows, the held frames and all counters. The epoch becomes 0. Meanwhile it takes no frames
    PASS_COMMAND_WRITE_RULE = 2, // Copies `rule` into `slot` of the idle bank
    PASS_COMMAND_WRITE_SCOPE = 3, // Copies `scope` into `slot` of the idle bank
    PASS_COMMAND_READ_RULE = 4, // Loads `rule` from `slot`
    PASS_COMMAND_READ_SCOPE = 5, // Loads `scope` from `slot`
    PASS_COMMAND_FLIP = 6, // Swaps the banks between two frames, and makes `next` the `running`. It is done when no frame is left to be judged by the old bank
    PASS_COMMAND_READ_OUTCOME = 7, // Loads `count` for the fid in `slot`, and `outcome`
    PASS_COMMAND_READ_UNMATCHED = 8, // Loads `count` with the part of `DROP_NO_ENTRY` that the tenant in `slot` has
};

// Each register's offset from PASS_OPENNIC_BASE, and its width.

#define PASS_REG_CARD_ID 0x000 // `MAGIC`. This and the next never move
#define PASS_REG_CARD_ID_BITS 32
#define PASS_REG_CARD_VERSION 0x004 // `VERSION`
#define PASS_REG_CARD_VERSION_BITS 32
#define PASS_REG_CARD_RULES 0x008 // Slots in a bank
#define PASS_REG_CARD_RULES_BITS 32
#define PASS_REG_CARD_SCOPES 0x00c // Slots in a bank
#define PASS_REG_CARD_SCOPES_BITS 32
#define PASS_REG_CARD_FIDS 0x010 // Those below this have counters. This one stands for frames without an entry
#define PASS_REG_CARD_FIDS_BITS 32
#define PASS_REG_CARD_TENANTS 0x014 // Those below this have a counter of their own
#define PASS_REG_CARD_TENANTS_BITS 32
#define PASS_REG_CARD_FLOWS 0x018 // Slots in the flow table
#define PASS_REG_CARD_FLOWS_BITS 32
#define PASS_REG_CARD_LANES 0x01c // Of the reorder stage
#define PASS_REG_CARD_LANES_BITS 32
#define PASS_REG_CARD_BUSY 0x020 // A command is under way, or the reset after power-on. Meanwhile, writes have no effect
#define PASS_REG_CARD_BUSY_BITS 1
#define PASS_REG_CARD_REFUSED 0x024 // The last command was unknown, or its `slot` does not exist
#define PASS_REG_CARD_REFUSED_BITS 1
#define PASS_REG_CARD_HAS_HOST 0x028 // A batch has come within the deadline
#define PASS_REG_CARD_HAS_HOST_BITS 1
#define PASS_REG_CARD_NOW 0x02c // Milliseconds since power-on, or `clock`. It wraps
#define PASS_REG_CARD_NOW_BITS 32

#define PASS_REG_TRAFFIC_INSIDE_IN 0x040 // Frames taken from the inside port. All of this block wrap
#define PASS_REG_TRAFFIC_INSIDE_IN_BITS 32
#define PASS_REG_TRAFFIC_OUTSIDE_IN 0x044 // From the outside port
#define PASS_REG_TRAFFIC_OUTSIDE_IN_BITS 32
#define PASS_REG_TRAFFIC_HOST_IN 0x048 // From the link
#define PASS_REG_TRAFFIC_HOST_IN_BITS 32
#define PASS_REG_TRAFFIC_INSIDE_OUT 0x04c // Frames sent to the inside port
#define PASS_REG_TRAFFIC_INSIDE_OUT_BITS 32
#define PASS_REG_TRAFFIC_OUTSIDE_OUT 0x050 // To the outside port
#define PASS_REG_TRAFFIC_OUTSIDE_OUT_BITS 32
#define PASS_REG_TRAFFIC_HOST_OUT 0x054 // To the link
#define PASS_REG_TRAFFIC_HOST_OUT_BITS 32
#define PASS_REG_TRAFFIC_MISFITS 0x058 // Frames from a port that were dropped for being longer than `LONGEST_FRAME`
#define PASS_REG_TRAFFIC_MISFITS_BITS 32
#define PASS_REG_TRAFFIC_LATE_VERDICTS 0x05c // `LATE_VERDICT`
#define PASS_REG_TRAFFIC_LATE_VERDICTS_BITS 32
#define PASS_REG_TRAFFIC_BAD_MESSAGES 0x060 // `BAD_MESSAGE`
#define PASS_REG_TRAFFIC_BAD_MESSAGES_BITS 32
#define PASS_REG_TRAFFIC_LOST_NOTES 0x064 // Times that a flow could not be marked `resumed`
#define PASS_REG_TRAFFIC_LOST_NOTES_BITS 32

#define PASS_REG_SETTINGS_SCRATCH 0x080 // Has no effect
#define PASS_REG_SETTINGS_SCRATCH_BITS 32
#define PASS_REG_SETTINGS_SECRET 0x084 // Of the flow hashes: random. It counts from the next `RESET`
#define PASS_REG_SETTINGS_SECRET_BITS 448
#define PASS_REG_SETTINGS_DEADLINE 0x0bc // For a verdict, and for the host's next batch. Milliseconds, like all times, from 2 to `LONGEST_DEADLINE`
#define PASS_REG_SETTINGS_DEADLINE_BITS 20
#define PASS_REG_SETTINGS_GRACE 0x0c0 // It runs from the first frame that meets an epoch after a `RESET`
#define PASS_REG_SETTINGS_GRACE_BITS 32
#define PASS_REG_SETTINGS_TCP_NEW 0x0c4 // The timeouts of target.md
#define PASS_REG_SETTINGS_TCP_NEW_BITS 32
#define PASS_REG_SETTINGS_TCP_ESTABLISHED 0x0c8
#define PASS_REG_SETTINGS_TCP_ESTABLISHED_BITS 32
#define PASS_REG_SETTINGS_TCP_CLOSED 0x0cc
#define PASS_REG_SETTINGS_TCP_CLOSED_BITS 32
#define PASS_REG_SETTINGS_OTHER_NEW 0x0d0
#define PASS_REG_SETTINGS_OTHER_NEW_BITS 32
#define PASS_REG_SETTINGS_OTHER_ESTABLISHED 0x0d4
#define PASS_REG_SETTINGS_OTHER_ESTABLISHED_BITS 32
#define PASS_REG_SETTINGS_VERIFIES_CHECKSUMS 0x0d8 // Of a SYN, FIN or RST
#define PASS_REG_SETTINGS_VERIFIES_CHECKSUMS_BITS 1
#define PASS_REG_SETTINGS_STEER_MASK 0x0dc // Zero keeps each flow on one of the host's queues. Each set bit doubles the values that `steer` takes in a lane
#define PASS_REG_SETTINGS_STEER_MASK_BITS 8
#define PASS_REG_SETTINGS_LONGEST_COPY 0x0e0 // Bytes. A longer frame does not fit the link, and fares as one without credit
#define PASS_REG_SETTINGS_LONGEST_COPY_BITS 14
#define PASS_REG_SETTINGS_TUNNEL_PORTS 0x0e4 // A word for each UDP port that stands for a tunnel
#define PASS_REG_SETTINGS_TUNNEL_PORTS_BITS 256
#define PASS_REG_SETTINGS_STOPS_CLOCK 0x104 // For tests: flows, marks and grace go by `clock`. Deadlines keep the real time
#define PASS_REG_SETTINGS_STOPS_CLOCK_BITS 1
#define PASS_REG_SETTINGS_CLOCK 0x108 // It may wrap, and may step back only before a `RESET`
#define PASS_REG_SETTINGS_CLOCK_BITS 32

#define PASS_REG_REQUEST_COMMAND 0x120 // Writing it starts the command
#define PASS_REG_REQUEST_COMMAND_BITS 8
#define PASS_REG_REQUEST_SLOT 0x124 // What the command is about
#define PASS_REG_REQUEST_SLOT_BITS 32
#define PASS_REG_REQUEST_READS_RUNNING 0x128 // `READ_RULE` and `READ_SCOPE` read the running bank, and not the idle one
#define PASS_REG_REQUEST_READS_RUNNING_BITS 1
#define PASS_REG_REQUEST_OUTCOME 0x12c // One of [bmv2.md](bmv2.md#counters) up to `THEN_DROP_FLOW`, or `ANY_OUTCOME`. Any other has no count
#define PASS_REG_REQUEST_OUTCOME_BITS 5

#define PASS_REG_NEXT_EPOCH 0x140 // Of the tables
#define PASS_REG_NEXT_EPOCH_BITS 64
#define PASS_REG_NEXT_ALLOWS_LINK_CONTROL 0x148 // Their `linkControl`
#define PASS_REG_NEXT_ALLOWS_LINK_CONTROL_BITS 1
#define PASS_REG_NEXT_ALLOWS_OTHER_FRAMES 0x14c // Their `otherFrames`
#define PASS_REG_NEXT_ALLOWS_OTHER_FRAMES_BITS 1
#define PASS_REG_NEXT_PASSES_UNJUDGED 0x150 // An unclassified frame fails open. For tables that could drop none
#define PASS_REG_NEXT_PASSES_UNJUDGED_BITS 1

#define PASS_REG_RUNNING_EPOCH 0x160 // Of the tables
#define PASS_REG_RUNNING_EPOCH_BITS 64
#define PASS_REG_RUNNING_ALLOWS_LINK_CONTROL 0x168 // Their `linkControl`
#define PASS_REG_RUNNING_ALLOWS_LINK_CONTROL_BITS 1
#define PASS_REG_RUNNING_ALLOWS_OTHER_FRAMES 0x16c // Their `otherFrames`
#define PASS_REG_RUNNING_ALLOWS_OTHER_FRAMES_BITS 1
#define PASS_REG_RUNNING_PASSES_UNJUDGED 0x170 // An unclassified frame fails open. For tables that could drop none
#define PASS_REG_RUNNING_PASSES_UNJUDGED_BITS 1

#define PASS_REG_COUNT_PACKETS 0x180 // Since the last `RESET`
#define PASS_REG_COUNT_PACKETS_BITS 64
#define PASS_REG_COUNT_BYTES 0x188 // Of the same frames
#define PASS_REG_COUNT_BYTES_BITS 64

#define PASS_REG_SCOPE_TENANT 0x200 // Zero makes the slot empty
#define PASS_REG_SCOPE_TENANT_BITS 16
#define PASS_REG_SCOPE_GENERATION 0x204 // The tenant's
#define PASS_REG_SCOPE_GENERATION_BITS 32
#define PASS_REG_SCOPE_VNI 0x208 // Zero if it names none
#define PASS_REG_SCOPE_VNI_BITS 24
#define PASS_REG_SCOPE_VLAN 0x20c // Zero if it names none
#define PASS_REG_SCOPE_VLAN_BITS 12
#define PASS_REG_SCOPE_IPV6 0x210 // The prefix's family
#define PASS_REG_SCOPE_IPV6_BITS 1
#define PASS_REG_SCOPE_ADDRESS 0x214 // IPv4 has the lowest 32 bits
#define PASS_REG_SCOPE_ADDRESS_BITS 128
#define PASS_REG_SCOPE_ADDRESS_MASK 0x224 // The bits that count
#define PASS_REG_SCOPE_ADDRESS_MASK_BITS 128

#define PASS_REG_RULE_EXISTS 0x280 // Zero makes the slot empty
#define PASS_REG_RULE_EXISTS_BITS 1
#define PASS_REG_RULE_PRIORITY 0x284 // The lowest wins, and then the lowest fid
#define PASS_REG_RULE_PRIORITY_BITS 31
#define PASS_REG_RULE_FID 0x288 // Below `fids`. Several slots may have the same
#define PASS_REG_RULE_FID_BITS 20
#define PASS_REG_RULE_PATH 0x28c // As in the metadata
#define PASS_REG_RULE_PATH_BITS 8
#define PASS_REG_RULE_DENIES 0x290 // Its `pfw` does
#define PASS_REG_RULE_DENIES_BITS 1
#define PASS_REG_RULE_STRICT 0x294 // It has an `sfw` that is not loose
#define PASS_REG_RULE_STRICT_BITS 1
#define PASS_REG_RULE_LOOSE 0x298 // It has one that is
#define PASS_REG_RULE_LOOSE_BITS 1
#define PASS_REG_RULE_IS_INLINE 0x29c // A payload half is
#define PASS_REG_RULE_IS_INLINE_BITS 1
#define PASS_REG_RULE_FAILS_OPEN 0x2a0 // Its `onFailure`
#define PASS_REG_RULE_FAILS_OPEN_BITS 1
#define PASS_REG_RULE_AUDIT 0x2a4 // It is under `audit`
#define PASS_REG_RULE_AUDIT_BITS 1
#define PASS_REG_RULE_OPENERS 0x2a8 // The client may be the inside end (1), the outside end (2), or either (3)
#define PASS_REG_RULE_OPENERS_BITS 2
#define PASS_REG_RULE_TENANT 0x2ac // This and the rest are what it matches
#define PASS_REG_RULE_TENANT_BITS 16
#define PASS_REG_RULE_TENANT_MASK 0x2b0 // The bits that count
#define PASS_REG_RULE_TENANT_MASK_BITS 16
#define PASS_REG_RULE_VNI 0x2b4 // Zero outside a tunnel
#define PASS_REG_RULE_VNI_BITS 24
#define PASS_REG_RULE_VNI_MASK 0x2b8
#define PASS_REG_RULE_VNI_MASK_BITS 24
#define PASS_REG_RULE_VLAN 0x2bc // The outer tag, or zero
#define PASS_REG_RULE_VLAN_BITS 12
#define PASS_REG_RULE_VLAN_MASK 0x2c0
#define PASS_REG_RULE_VLAN_MASK_BITS 12
#define PASS_REG_RULE_PROTOCOL 0x2c4
#define PASS_REG_RULE_PROTOCOL_BITS 8
#define PASS_REG_RULE_PROTOCOL_MASK 0x2c8
#define PASS_REG_RULE_PROTOCOL_MASK_BITS 8
#define PASS_REG_RULE_IPV6 0x2cc
#define PASS_REG_RULE_IPV6_BITS 1
#define PASS_REG_RULE_IPV6_MASK 0x2d0
#define PASS_REG_RULE_IPV6_MASK_BITS 1
#define PASS_REG_RULE_HAS_PORTS 0x2d4 // It is TCP, UDP or SCTP
#define PASS_REG_RULE_HAS_PORTS_BITS 1
#define PASS_REG_RULE_HAS_PORTS_MASK 0x2d8
#define PASS_REG_RULE_HAS_PORTS_MASK_BITS 1
#define PASS_REG_RULE_CLIENT 0x2dc // IPv4 has the lowest 32 bits
#define PASS_REG_RULE_CLIENT_BITS 128
#define PASS_REG_RULE_CLIENT_MASK 0x2ec
#define PASS_REG_RULE_CLIENT_MASK_BITS 128
#define PASS_REG_RULE_SERVER 0x2fc
#define PASS_REG_RULE_SERVER_BITS 128
#define PASS_REG_RULE_SERVER_MASK 0x30c
#define PASS_REG_RULE_SERVER_MASK_BITS 128
#define PASS_REG_RULE_FIRST_CLIENT_PORT 0x31c // 0 to 65,535 for any, and for a protocol without ports
#define PASS_REG_RULE_FIRST_CLIENT_PORT_BITS 16
#define PASS_REG_RULE_LAST_CLIENT_PORT 0x320
#define PASS_REG_RULE_LAST_CLIENT_PORT_BITS 16
#define PASS_REG_RULE_FIRST_SERVER_PORT 0x324
#define PASS_REG_RULE_FIRST_SERVER_PORT_BITS 16
#define PASS_REG_RULE_LAST_SERVER_PORT 0x328
#define PASS_REG_RULE_LAST_SERVER_PORT_BITS 16

#endif
