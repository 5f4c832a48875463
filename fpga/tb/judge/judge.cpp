// pass_judge behind a pipe, for sfunctions/judge-bench. Each line is a command or an event, and
// structs are written in hex.
//
//   reset SECRET TIMEOUTS                      resets it, and waits out the sweep
//   set NOW IN_GRACE HAS_HOST PASSES_UNJUDGED  two cycles
//   layer X, verdict X, claim X, idle          queued. Layers and idles take a cycle each
//   run STALLS                                 plays the queue, with each output stalled in that
//                                              percentage of cycles, and ends with "done"
#include <deque>
#include <iostream>
#include <string>

#include "Vtop.h"
#include "bench.h"
#include "verilated.h"

namespace {

// More than an EXPECT takes, which has the longest way.
constexpr unsigned QUIET_CYCLES = 48;
constexpr unsigned LONGEST_SWEEP = 70000;

template <size_t WORDS> void load(VlWide<WORDS> &port, const std::string &hex) {
    for (size_t word = 0; word < WORDS; word++) {
        const size_t end = hex.size() - std::min(hex.size(), word * 8);
        const size_t start = end - std::min<size_t>(end, 8);
        port[word] = start == end ? 0 : std::stoul(hex.substr(start, end - start), nullptr, 16);
    }
}

template <size_t WORDS> std::string hex_of(const VlWide<WORDS> &port) {
    std::string hex;
    for (size_t digit = WORDS * 8; digit-- > 0;) {
        hex += "0123456789abcdef"[(port[digit / 8] >> (digit % 8 * 4)) & 15];
    }
    return hex;
}

struct Item {
    std::string kind;
    std::string hex;
};

class Rig {
  public:
    void serve() {
        for (std::string command; std::cin >> command;) {
            if (command == "reset") {
                restart();
            } else if (command == "set") {
                set();
            } else if (command == "run") {
                run();
            } else {
                queue.push_back({command, command == "idle" ? "" : word()});
            }
        }
    }

  private:
    Vtop model;
    Dice dice{1};
    uint64_t cycle = 0;
    std::deque<Item> queue;
    std::deque<Item> requests;

    static std::string word() {
        std::string text;
        std::cin >> text;
        return text;
    }

    void pass_cycle() {
        settle(model);
        edge(model);
    }

    void restart() {
        load(model.secret, word());
        load(model.timeouts, word());
        model.s_layer_valid = model.s_verdict_valid = model.s_claim_valid = 0;
        reset(model);
        for (unsigned waited = 0; waited < LONGEST_SWEEP && model.s_claim_ready == 0; waited++) {
            pass_cycle();
            CHECK(model.m_ruling_valid + model.m_answer_valid == 0,
                  "there is an output %u cycles after reset", waited);
        }
    }

    void set() {
        model.now = std::stoul(word());
        model.in_grace = std::stoul(word());
        model.has_host = std::stoul(word());
        model.passes_unjudged = std::stoul(word());
        pass_cycle();
        pass_cycle();
    }

    void offer() {
        while (!queue.empty() && queue.front().kind != "layer" && queue.front().kind != "idle") {
            requests.push_back(queue.front());
            queue.pop_front();
        }
        const auto offers = [](const std::deque<Item> &items, const char *kind, auto &port) {
            const bool is_due = !items.empty() && items.front().kind == kind;
            if (is_due) {
                load(port, items.front().hex);
            }
            return static_cast<CData>(is_due);
        };
        model.s_layer_valid = offers(queue, "layer", model.s_layer);
        model.s_verdict_valid = offers(requests, "verdict", model.s_verdict);
        model.s_claim_valid = offers(requests, "claim", model.s_claim);
    }

    // Returns whether anything has moved, or waits at an output.
    bool observe() {
        const bool takes_layer = (model.s_layer_valid & model.s_layer_ready) != 0;
        const bool takes_request = ((model.s_verdict_valid & model.s_verdict_ready) |
                                    (model.s_claim_valid & model.s_claim_ready)) != 0;
        const bool idles = !queue.empty() && model.s_layer_valid == 0;
        if (takes_layer || idles) {
            queue.pop_front();
        }
        if (takes_request) {
            requests.pop_front();
        }
        if ((model.m_ruling_valid & model.m_ruling_ready) != 0) {
            std::cout << "ruling " << cycle << ' ' << hex_of(model.m_metadata) << ' '
                      << +model.m_has_entry << +model.m_fails_open << +model.m_audit
                      << +model.m_unordered << '\n';
        }
        if ((model.m_answer_valid & model.m_answer_ready) != 0) {
            std::cout << "answer " << cycle << ' ' << hex_of(model.m_answer)
                      << hex_of(model.m_answer_state) << hex_of(model.m_answer_inside)
                      << hex_of(model.m_answer_outside) << '\n';
        }
        return takes_layer || takes_request || idles ||
               (model.m_ruling_valid | model.m_answer_valid) != 0;
    }

    void run() {
        const unsigned stalls = std::stoul(word());
        cycle = 0;
        for (unsigned quiet = 0; quiet < QUIET_CYCLES; cycle++) {
            offer();
            model.m_ruling_ready = static_cast<CData>(!dice.percent(stalls));
            model.m_answer_ready = static_cast<CData>(!dice.percent(stalls));
            settle(model);
            quiet = observe() ? 0 : quiet + 1;
            edge(model);
        }
        CHECK(queue.empty() && requests.empty(), "it takes no more input");
        std::cout << "done\n" << std::flush;
    }
};

} // namespace

int main() {
    Verilated::randReset(2);
    Verilated::randSeed(1);
    Rig().serve();
}
