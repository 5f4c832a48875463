// Frames and the messages of protocol/wire.md, as bytes.
#pragma once

#include "bench.h"

#include <vector>

using Bytes = std::vector<uint8_t>;

enum Kind : uint8_t { PASS, DROP, DROP_FLOW, BYPASS_FLOW, EXPECT, INJECT };

enum Outcome : uint8_t {
    TO_HOST = 0,
    PASSED = 1,
    DROP_DOWN = 9,
    DROP_OVERLOAD = 10,
    OPEN_DOWN = 11,
    OPEN_OVERLOAD = 12,
    AUDITED_POLICY = 13,
    THEN_DROP_DEADLINE = 15,
    THEN_OPEN_DEADLINE = 16,
    THEN_DROP_FLOW = 17,
    NO_OUTCOME = 255,
};

// Drop reasons, each with its outcome.
constexpr uint8_t DENIALS[][2] = {{7, 2}, {8, 3}, {2, 4}, {9, 5}, {10, 6}, {11, 7}, {12, 8}};

inline void put(Bytes &bytes, size_t at, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++) {
        bytes[at + i] = value >> 8 * (size - 1 - i);
    }
}

inline uint64_t get(const Bytes &bytes, size_t at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | bytes[at + i];
    }
    return value;
}

inline void append(Bytes &bytes, const Bytes &more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
}

// Bytes that start with their name, and differ from those of every other.
inline Bytes noise(uint32_t name, size_t length) {
    Bytes bytes(length);
    uint32_t state = name;
    for (uint8_t &byte : bytes) {
        state = state * 1664525 + 1013904223;
        byte = state >> 24;
    }
    put(bytes, 0, 4, name);
    return bytes;
}

enum class Way { CARD, UNORDERED, DENIED, INLINE, MIRROR, AUDITED, UNCLASSIFIED };

// A frame as the judge hands it over. Its fid is its number, so that each count names its frame.
struct Frame {
    Way way = Way::CARD;
    uint16_t lane = 0;
    uint32_t flow = 1;
    size_t length = 60;
    bool from_outside = false;
    bool fails_open = false;
    bool audit = false;
    bool resumed = false;
    uint32_t number = 0;

    bool waits() const {
        return way == Way::INLINE || way == Way::UNCLASSIFIED;
    }
    bool is_inspected() const {
        return waits() || way == Way::MIRROR;
    }
    bool needs_host() const {
        return is_inspected() || way == Way::AUDITED;
    }
    bool has_flow() const {
        return way != Way::UNCLASSIFIED && flow != 0;
    }
    const uint8_t *denial() const {
        return DENIALS[number % std::size(DENIALS)];
    }

    Bytes metadata() const {
        Bytes bytes(64);
        const uint64_t action = way == Way::DENIED ? 2 : needs_host();
        put(bytes, 8, 4, ~number);
        put(bytes, 26, 4, flow * 0x9e3779b1ULL);
        put(bytes, 38, 2, lane);
        put(bytes, 46, 3, action << 22 | uint64_t{from_outside} << 21 | number);
        bytes[49] = way == Way::INLINE || way == Way::MIRROR ? 4 : 0;
        bytes[51] = way == Way::DENIED    ? denial()[0]
                    : way == Way::AUDITED ? DENIALS[number % 2][0]
                                          : 0;
        bytes[52] = (way == Way::UNCLASSIFIED) << 7 | waits() << 6 | (way == Way::AUDITED) << 5 |
                    resumed << 4;
        put(bytes, 60, 4, flow);
        return bytes;
    }

    // What the host is to get.
    Bytes copy(uint32_t sequence, uint8_t steer_mask) const {
        Bytes bytes = metadata();
        put(bytes, 0, 8, 0x0250415353000200);
        put(bytes, 12, 6, 0x080045000032);
        bytes[23] = 0xfd;
        put(bytes, 30, 4, sequence >> 5 & steer_mask);
        put(bytes, 34, 2, 0x0101);
        put(bytes, 38, 2, lane % LANES);
        put(bytes, 40, 4, sequence);
        append(bytes, noise(number, length));
        return bytes;
    }
};

struct Verdict {
    Kind kind = PASS;
    uint16_t lane = 0;
    uint32_t sequence = 0;
    uint32_t flow = 0;
    uint8_t drop_reason = 0;
    bool to_outside = false;
    uint16_t server_port = 0;
    uint8_t protocol = 0;
    bool server_listens = false;

    bool settles() const {
        return kind <= BYPASS_FLOW;
    }
    bool is_on_flow() const {
        return kind == PASS ? drop_reason != 0 : kind != DROP && kind != INJECT;
    }
    Bytes bytes() const {
        Bytes bytes{kind, drop_reason};
        bytes.resize(16);
        put(bytes, 2, 2, lane);
        put(bytes, 4, 4, sequence);
        put(bytes, 8, 4, flow);
        put(bytes, 12, 2, server_port);
        bytes[14] = protocol;
        bytes[15] = server_listens << 7 | to_outside << 6;
        return bytes;
    }
};

inline Bytes batch(const std::vector<Verdict> &verdicts, const Bytes &frame = {}) {
    Bytes bytes(48);
    put(bytes, 0, 6, 0x025041535301);
    put(bytes, 6, 6, 0x025041535300);
    put(bytes, 12, 4, 0x88b50102);
    bytes[16] = verdicts.size();
    put(bytes, 18, 2, frame.size());
    for (const Verdict &verdict : verdicts) {
        append(bytes, verdict.bytes());
    }
    if (!frame.empty()) {
        bytes.resize((bytes.size() + 63) / 64 * 64);
        append(bytes, frame);
    }
    return bytes;
}

inline Bytes claim(uint32_t name) {
    Bytes bytes = noise(name, 64);
    put(bytes, 0, 6, 0x025041535302);
    put(bytes, 6, 6, 0x025041535300);
    put(bytes, 12, 4, 0x88b50103);
    bytes[20] &= 0x07;
    return bytes;
}
