// The simulated plugin, as the shell surrounds it.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "streams.h"

struct Message {
    Wire wire;
    // Of its first beat.
    uint64_t cycle;
    Bytes bytes;
};

class Card {
  public:
    // Powers it on. Its registers and memories start with noise.
    Card();

    std::array<Source, STREAMS> sources{Source(INSIDE), Source(OUTSIDE), Source(LINK)};
    // In this percentage of cycles, each output is not ready.
    std::array<unsigned, STREAMS> stalls{};
    bool holds_ports = false;
    // Milliseconds that it has yet to be told of, one a cycle.
    uint64_t due = 0;
    uint64_t cycle = 0;
    // The last cycle in which it was offered or gave anything.
    uint64_t last_active = 0;
    std::function<void(Message)> on_message = [](const Message &) {};
    std::function<void(Wire)> on_entry = [](Wire) {};

    void step();
    // At addresses within BAR2, by AXI-Lite. Frames go on moving meanwhile.
    uint32_t read(uint32_t address);
    void write(uint32_t address, uint32_t value);
    bool is_busy();

  private:
    bool handshake(const uint8_t &answer);

    std::unique_ptr<Vtop> model;
    std::array<Sink, STREAMS> sinks{Sink(INSIDE), Sink(OUTSIDE), Sink(LINK)};
    Dice dice{1};
    // Called before each rising edge of the register clock.
    std::function<void()> on_slow_edge;
};
