// The shell's ends of the plugin's streams. They hold it to AXI-Stream, and to what the shell
// needs.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "Vtop.h"
#include "bench.h"

using Bytes = std::vector<uint8_t>;
enum Wire : uint8_t { INSIDE, OUTSIDE, LINK, TRACE };
constexpr unsigned STREAMS = 3;
constexpr size_t BEAT = 64;

// A port of the model has the same signal of all three streams.
inline bool bit_of(uint8_t port, unsigned stream) {
    return (port >> stream & 1) != 0;
}

inline void set_bit(uint8_t &port, unsigned stream, bool value) {
    port = (port & ~(1U << stream)) | unsigned(value) << stream;
}

template <class Port> uint8_t *bytes_of(Port &port, unsigned stream) {
    return reinterpret_cast<uint8_t *>(port.data()) + stream * sizeof(Port) / STREAMS;
}

struct Offer {
    Bytes bytes;
    // Idle cycles before it, and how many frames the other port must have sent by then.
    unsigned gap = 0;
    uint64_t after = 0;
};

class Source {
  public:
    explicit Source(unsigned stream) : stream(stream) {
    }

    std::deque<Offer> offers;
    uint64_t sent = 0;

    bool is_due(uint64_t sent_by_other) const {
        return !offers.empty() && offers.front().after <= sent_by_other;
    }

    void drive(Vtop &model, Dice &dice, unsigned stalls, bool may_offer) {
        if (is_offered) {
            return;
        }
        if (may_offer && !offers.empty()) {
            unsigned &gap = offers.front().gap;
            is_offered = gap == 0 && !(at > 0 && dice.percent(stalls / 2));
            gap -= gap > 0 ? 1 : 0;
        }
        set_bit(model.s_tvalid, stream, is_offered);
        if (!is_offered) {
            return;
        }
        const Bytes &bytes = offers.front().bytes;
        const size_t length = std::min(BEAT, bytes.size() - at);
        uint8_t *data = bytes_of(model.s_tdata, stream);
        std::copy_n(bytes.data() + at, length, data);
        std::fill(data + length, data + BEAT, dice.below(256));
        set_bit(model.s_tlast, stream, at + length == bytes.size());
        if (stream == LINK) {
            model.s_tuser_size = bytes.size();
        } else {
            const uint64_t keep = ~uint64_t{0} >> (BEAT - length);
            std::memcpy(&model.s_tkeep[size_t{2} * stream], &keep, sizeof keep);
        }
    }

    // Says whether a frame has begun.
    bool sample(const Vtop &model) {
        if (!is_offered || !bit_of(model.s_tready, stream)) {
            return false;
        }
        const bool begins = at == 0;
        is_offered = false;
        at += BEAT;
        if (at >= offers.front().bytes.size()) {
            offers.pop_front();
            at = 0;
            sent++;
        }
        return begins;
    }

  private:
    unsigned stream;
    size_t at = 0;
    bool is_offered = false;
};

class Sink {
  public:
    explicit Sink(unsigned stream) : stream(stream) {
    }

    // Of the frame's first beat.
    uint64_t began = 0;

    // Gives a frame at its last beat.
    std::optional<Bytes> sample(Vtop &model, uint64_t cycle) {
        const bool is_valid = bit_of(model.m_tvalid, stream);
        CHECK(is_valid || waiting.empty(), "stream %u has taken a beat back", stream);
        if (!is_valid) {
            return {};
        }
        const size_t size = model.m_tuser_size >> 16 * stream & 0xffff;
        CHECK(size > bytes.size() && (bytes.empty() || size == whole),
              "stream %u has the size %zu after %zu bytes", stream, size, bytes.size());
        whole = size;
        const size_t length = std::min(BEAT, size - bytes.size());
        const bool is_last = bytes.size() + length == size;
        uint64_t keep = 0;
        std::memcpy(&keep, bytes_of(model.m_tkeep, stream), sizeof keep);
        CHECK(keep == ~uint64_t{0} >> (BEAT - length) && bit_of(model.m_tlast, stream) == is_last,
              "stream %u ends a frame of %zu bytes wrongly", stream, size);

        const uint8_t *data = bytes_of(model.m_tdata, stream);
        CHECK(std::equal(waiting.begin(), waiting.end(), data), "stream %u has changed a beat",
              stream);
        waiting.assign(data, data + length);
        if (!bit_of(model.m_tready, stream)) {
            return {};
        }
        began = bytes.empty() ? cycle : began;
        bytes.insert(bytes.end(), data, data + length);
        waiting.clear();
        return is_last ? std::optional(std::exchange(bytes, {})) : std::nullopt;
    }

  private:
    unsigned stream;
    size_t whole = 0;
    Bytes bytes, waiting;
};
