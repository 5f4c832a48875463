// Drives the stage a cycle at a time, and checks all its outputs against two banks of tables.
#pragma once

#include "Vtop.h"
#include "bench.h"
#include "tables.h"

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

template <size_t N> Words words_of(const VlWide<N> &port) {
    return {port.data(), port.data() + N};
}

template <size_t N> void put(VlWide<N> &port, const Words &words) {
    CHECK(words.size() == N, "words.h has %zu words for a port of %zu", words.size(), N);
    std::copy(words.begin(), words.end(), port.data());
}

class Rig {
  public:
    // The source of frames, if there is traffic, and how often in 100 cycles each side is willing.
    std::function<Frame()> traffic;
    unsigned offered = 100, taken = 100;
    // One layer in this many is held back for longer than the stage takes.
    unsigned pausing = 0;

    uint64_t now = 0, layers = 0, slowest = 0;
    std::map<std::string, unsigned> seen;
    std::set<Wide> winners;

    Rig(size_t entries, size_t scopes, unsigned seed)
        : empty{std::vector<Rule>(entries), std::vector<Scope>(scopes), 0, false}, seed(seed),
          dice(seed) {
        restart();
    }

    const Tables &running() const {
        return banks[0];
    }

    void restart() {
        banks = {empty, empty};
        unsent.clear();
        frames.clear();
        taken_at.clear();
        outcome.clear();
        answer.reset();
        has_drained = false;
        top.s_layer_valid = top.s_command_valid = is_offered = false;
        reset(top);
    }

    // Returns the cycles until the next command can be taken.
    uint64_t obey(const Command &it) {
        top.s_command = it.kind;
        top.s_rule_slot = it.slot % empty.rules.size();
        top.s_scope_slot = it.slot % empty.scopes.size();
        put(top.s_rule, it.rule.words());
        put(top.s_scope, it.scope.words());
        top.s_reads_running = it.reads_running;
        top.s_epoch = it.epoch;
        top.s_denies_link_control = it.denies_link_control;
        command = it;
        run_until([&] { return !command; }, "a command is taken");
        const uint64_t start = now - 1;
        run_until([&] { return top.s_command_ready != 0; }, "a command ends");
        CHECK(!answer, "seed %u: a read is answered", seed);
        return now - start;
    }

    void run(unsigned cycles) {
        while (cycles-- > 0) {
            step();
        }
    }

    void drain() {
        traffic = nullptr;
        run_until([&] { return unsent.empty() && taken_at.empty(); }, "all layers leave");
    }

    template <class Done> void run_until(Done is_done, const char *what) {
        for (unsigned cycle = 0; !is_done(); cycle++) {
            CHECK(cycle < 100000, "seed %u: %s", seed, what);
            step();
        }
    }

  private:
    void step() {
        if (unsent.empty() && traffic) {
            const Frame frame = traffic();
            frames.push_back(frame);
            unsent.assign(frame.begin(), frame.end());
        }
        if (!is_offered && !unsent.empty() && now >= paused_until && dice.percent(offered)) {
            put(top.s_layer, unsent.front().words());
            is_offered = true;
        }
        top.s_layer_valid = is_offered;
        top.m_layer_ready = dice.percent(taken);
        top.s_command_valid = command.has_value();
        settle(top);
        check_status();
        if (top.m_layer_valid && top.m_layer_ready) {
            check_layer();
        }
        if (top.s_layer_valid && top.s_layer_ready) {
            taken_at.push_back(now);
            unsent.pop_front();
            is_offered = false;
            paused_until = pausing != 0 && dice.below(pausing) == 0 ? now + 60 : 0;
        }
        if (command && top.s_command_ready) {
            apply(*command);
            command.reset();
        }
        edge(top);
        now++;
    }

    void apply(const Command &it) {
        const Tables &read = banks[it.reads_running ? 0 : 1];
        switch (it.kind) {
        case WRITE_RULE:
            banks[1].rules[it.slot] = it.rule;
            break;
        case WRITE_SCOPE:
            banks[1].scopes[it.slot] = it.scope;
            break;
        case READ_RULE:
            answer = read.rules[it.slot].words();
            break;
        case READ_SCOPE:
            answer = read.scopes[it.slot].words();
            break;
        case FLIP:
            std::swap(banks[0], banks[1]);
            banks[0].epoch = it.epoch;
            banks[0].denies_link_control = it.denies_link_control;
            std::tie(flipped_at, has_drained) = std::pair(now, false);
            seen["flips within a frame"] += !outcome.empty();
        }
    }

    void check_status() {
        CHECK(top.epoch == running().epoch, "seed %u", seed);
        CHECK(top.is_drained || !top.s_command_ready, "seed %u", seed);
        has_drained |= top.is_drained != 0;
        CHECK(top.is_drained || !has_drained, "seed %u: a drained bank stays so", seed);
        if (top.m_rule_valid || top.m_scope_valid) {
            CHECK(answer == (top.m_rule_valid ? words_of(top.m_rule) : words_of(top.m_scope)),
                  "seed %u: a row is read as it was written", seed);
            answer.reset();
        }
    }

    // A frame that was taken before a flip may meet either bank, but only one.
    void check_layer() {
        CHECK(!taken_at.empty(), "seed %u: a layer from nowhere", seed);
        const Words got = words_of(top.m_layer);
        if (outcome.empty()) {
            const bool is_old = epoch_in(got) != running().epoch;
            CHECK(!is_old || taken_at.front() < flipped_at, "seed %u: a flip acts at once", seed);
            const Frame frame = banks[is_old].classify(frames.front());
            outcome.assign(frame.begin(), frame.end());
            frames.pop_front();
        }
        const Layer &it = outcome.front();
        CHECK(!has_drained || it.epoch == running().epoch, "seed %u: drained too soon", seed);
        CHECK(got == it.words(), "seed %u, cycle %lu: role %d, tenant %u, fids %u and %u", seed,
              now, it.role, it.tenant, it.entries[0].fid, it.entries[1].fid);
        note(it);
        slowest = std::max(slowest, now - taken_at.front());
        layers++;
        taken_at.pop_front();
        outcome.pop_front();
    }

    void note(const Layer &it) {
        const auto &[inside, outside] = it.entries;
        seen["no entry"] += needs_search(it) && !inside.exists && !outside.exists;
        seen["one choice"] += inside.exists != outside.exists;
        seen["two choices"] += inside.exists && outside.exists && inside.fid != outside.fid;
        seen["tenants"] += it.tenant != 0;
        seen["quotes with a tenant"] += it.role == QUOTE && it.tenant != 0;
        seen["spoofed"] += it.drop_reason == SPOOFED;
        seen["local sources"] += needs_search(it) && !it.from_outside && is_local(it);
        winners.insert({inside.field().value, outside.field().value});
    }

    const Tables empty;
    const unsigned seed;
    Dice dice;
    Vtop top;
    std::array<Tables, 2> banks; // the running one first
    std::deque<Frame> frames;    // of which no layer has left
    std::deque<Layer> unsent, outcome;
    std::deque<uint64_t> taken_at;
    std::optional<Command> command;
    std::optional<Words> answer;
    uint64_t flipped_at = 0, paused_until = 0;
    bool is_offered = false, has_drained = false;
};
