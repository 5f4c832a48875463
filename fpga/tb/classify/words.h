// The structs of pass_judging and pass_matching, and their bits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

using Wide = unsigned __int128;

enum Role : uint8_t { DATAGRAM, SEGMENT, REQUEST, REPLY, QUOTE, ERROR, DISCOVERY, RULED, UNJUDGED };
enum Kind : uint8_t { WRITE_RULE, WRITE_SCOPE, READ_RULE, READ_SCOPE, FLIP };
constexpr uint8_t SPOOFED = 9, NOT_IP = 11;

// A value of some width. A packed struct lists them from its highest bit.
struct Field {
    Wide value;
    unsigned bits;
};
using Words = std::vector<uint32_t>;

inline Words pack(const std::vector<Field> &fields) {
    Words words;
    unsigned at = 0;
    for (auto field = fields.rbegin(); field != fields.rend(); ++field) {
        words.resize((at + field->bits + 31) / 32);
        for (unsigned bit = 0; bit < field->bits; bit++, at++) {
            words[at / 32] |= uint32_t(field->value >> bit & 1) << at % 32;
        }
    }
    return words;
}

struct Entry {
    bool exists;
    uint32_t priority, fid;
    uint16_t action; // the path and the flags

    Field field() const {
        return {Wide(exists) << 65 | Wide(priority) << 34 | Wide(fid) << 14 | action, 66};
    }
};

struct Prefix {
    Wide address, mask;
};

struct Range {
    uint16_t first, last;
};

struct Common {
    uint32_t tenant, vni, vlan, protocol;
    bool ipv6, has_ports;

    Field field() const {
        return {Wide(tenant) << 46 | Wide(vni) << 22 | vlan << 10 | protocol << 2 | ipv6 << 1 |
                    unsigned(has_ports),
                62};
    }
};

struct Rule {
    Entry entry;
    uint8_t openers;
    Common common, mask;
    Prefix client, server;
    Range client_ports, server_ports;

    Words words() const {
        return pack({entry.field(),
                     {openers, 2},
                     common.field(),
                     mask.field(),
                     {client.address, 128},
                     {client.mask, 128},
                     {server.address, 128},
                     {server.mask, 128},
                     {client_ports.first, 16},
                     {client_ports.last, 16},
                     {server_ports.first, 16},
                     {server_ports.last, 16}});
    }
};

struct Scope {
    uint32_t tenant, generation, vni, vlan;
    bool ipv6;
    Prefix prefix;

    Words words() const {
        return pack({{tenant, 16},
                     {generation, 32},
                     {vni, 24},
                     {vlan, 12},
                     {ipv6, 1},
                     {prefix.address, 128},
                     {prefix.mask, 128}});
    }
};

// Pairs are for the inside and the outside end.
struct Layer {
    Role role;
    bool is_last, from_outside, tunnelled, ipv6;
    uint32_t drop_reason, protocol, vlan, inner_vlan, vni, tenant, generation, epoch;
    std::array<uint16_t, 2> ports;
    std::array<Wide, 2> addresses;
    std::array<Entry, 2> entries;
    Wide tcp;
    uint64_t payload, offsets;

    Words words() const {
        return pack({{role, 4},        {is_last, 1},        {from_outside, 1},   {drop_reason, 8},
                     {0, 1},           {tunnelled, 1},      {ipv6, 1},           {protocol, 8},
                     {vlan, 12},       {inner_vlan, 12},    {vni, 24},           {ports[0], 16},
                     {ports[1], 16},   {addresses[0], 128}, {addresses[1], 128}, {tenant, 16},
                     {generation, 32}, entries[1].field(),  entries[0].field(),  {tcp, 106},
                     {payload, 64},    {epoch, 16},         {offsets, 48}});
    }
};

inline uint16_t epoch_in(const Words &layer) {
    return layer[1] >> 16;
}

using Frame = std::vector<Layer>;

struct Command {
    Kind kind;
    size_t slot;
    Rule rule;
    Scope scope;
    bool reads_running, denies_link_control;
    uint16_t epoch;
};
