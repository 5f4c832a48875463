// The clock runs only for these lines and for register accesses, so a run can be repeated exactly.
//
//   send WIRE GAP HEX  queues a frame for the inside (0), the outside (1) or the link (2)
//   turns 0|1          whether a frame waits for those that were queued for the other port
//   hold               keeps the ports' frames back until `next.epoch` is written
//   stalls A B C       the percentage of cycles in which each of them takes nothing
//   pass MILLISECONDS  lets that time go by, a cycle for each
//   entries 0|1        whether it also reports `entry WIRE CYCLE` when a frame begins to enter
//   run WIRES COUNT    until COUNT messages have come on WIRES, a set of bits in which 8 is the
//   trace idle CYCLES
//
// The last two are answered with `WIRE CYCLE HEX` for each message since the last answer, and
// `done`.
#include <pass_registers.h>
#include <unistd.h>

#include <iostream>
#include <sstream>

#include "modes.h"

namespace {

// Of silence. The longest is that of a port which waits for its turn.
constexpr uint64_t PATIENCE = 5000;
constexpr uint64_t LONGEST_RUN = 10'000'000;

Bytes from_hex(const std::string &hex) {
    const auto digit = [](char it) { return it <= '9' ? it - '0' : it - 'a' + 10; };
    Bytes bytes(hex.size() / 2);
    for (size_t i = 0; i < bytes.size(); i++) {
        bytes[i] = digit(hex[2 * i]) << 4 | digit(hex[2 * i + 1]);
    }
    return bytes;
}

class Script {
  public:
    explicit Script(Card &card) : card(card) {
        card.on_message = [this](const Message &it) { note(it); };
        card.on_entry = [this](Wire wire) {
            if (reports_entries) {
                report +=
                    "entry " + std::to_string(wire) + ' ' + std::to_string(this->card.cycle) + '\n';
            }
        };
    }

    void obey(const std::string &line) {
        std::istringstream words(line);
        std::string verb, hex;
        uint64_t first = 0, second = 0;
        words >> verb >> first;
        if (verb == "send" && first < STREAMS && words >> second) {
            words >> hex;
            const bool waits = takes_turns && first != LINK;
            card.sources[first].offers.push_back(
                {from_hex(hex), unsigned(second), waits ? queued[1 - first] : 0});
            queued[first]++;
        } else if (verb == "turns") {
            takes_turns = first != 0;
        } else if (verb == "hold") {
            card.holds_ports = true;
        } else if (verb == "entries") {
            reports_entries = first != 0;
        } else if (verb == "stalls" && words >> card.stalls[OUTSIDE] >> card.stalls[LINK]) {
            card.stalls[INSIDE] = first;
        } else if (verb == "pass") {
            card.due = first;
            idle(first);
        } else if (verb == "run" && words >> second) {
            run(first, second);
            answer();
        } else {
            CHECK(verb == "idle", "\"%s\" is no command", line.c_str());
            idle(first);
            answer();
        }
    }

  private:
    void note(const Message &it) {
        report += std::to_string(it.wire) + ' ' + std::to_string(it.cycle) + ' ';
        for (const uint8_t byte : it.bytes) {
            report += "0123456789abcdef"[byte >> 4];
            report += "0123456789abcdef"[byte & 15];
        }
        report += '\n';
        counts[it.wire]++;
    }

    uint64_t count_on(uint64_t wires) const {
        uint64_t sum = 0;
        for (unsigned wire = 0; wire <= TRACE; wire++) {
            sum += (wires >> wire & 1) * counts[wire];
        }
        return sum;
    }

    void run(uint64_t wires, uint64_t count) {
        const uint64_t start = card.last_active = card.cycle;
        while (count_on(wires) < count && card.cycle - card.last_active < PATIENCE &&
               card.cycle - start < LONGEST_RUN) {
            card.step();
        }
    }

    void idle(uint64_t cycles) {
        for (uint64_t i = 0; i < cycles; i++) {
            card.step();
        }
    }

    void answer() {
        std::cout << std::exchange(report, {}) << "done" << std::endl;
        counts = {};
    }

    Card &card;
    bool takes_turns = true, reports_entries = false;
    std::array<uint64_t, STREAMS> queued{};
    std::array<uint64_t, TRACE + 1> counts{};
    std::string report;
};

} // namespace

void play_script(Card &card, Bar &bar) {
    // As many cycles as a driver's polls would give it, without waiting for each.
    constexpr unsigned MOST_POLLS = 200'000;
    bar.on_write = [&](uint32_t offset) {
        card.holds_ports &= offset != PASS_REG_NEXT_EPOCH;
        unsigned polls = offset == PASS_REG_REQUEST_COMMAND ? MOST_POLLS : 0;
        while (polls > 0 && card.is_busy()) {
            polls--;
        }
    };
    Script script(card);
    std::string unread;
    std::vector<char> arrived(1 << 16);
    for (std::vector<pollfd> input{{STDIN_FILENO, POLLIN, 0}};;) {
        bar.wait(input, -1);
        if (input[0].revents == 0) {
            continue;
        }
        const ssize_t length = read(STDIN_FILENO, arrived.data(), arrived.size());
        if (length <= 0) {
            return;
        }
        unread.append(arrived.data(), length);
        size_t at = 0;
        for (size_t end = 0; (end = unread.find('\n', at)) != std::string::npos; at = end + 1) {
            script.obey(unread.substr(at, end - at));
        }
        unread.erase(0, at);
    }
}
