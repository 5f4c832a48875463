// Takes the model's ENTRIES and SCOPES, and a number of seeds.
#include "maker.h"
#include "rig.h"

constexpr uint64_t WRITE_CYCLES = 276, MOST_LATENCY = 40;

class Bench {
  public:
    Bench(size_t entries, size_t scopes, unsigned seed)
        : entries(entries), scopes(scopes), seed(seed), dice(seed), maker(seed),
          rig(entries, scopes, seed) {
    }

    void writes_and_flips_cost_no_cycle() {
        rig.obey({READ_RULE, 0, {}, {}, false, false, 0});
        start_traffic(100, 100, 0);
        rig.run(MOST_LATENCY);
        const uint64_t start = rig.now, before = rig.layers;
        for (unsigned bank = 0; bank < 2; bank++) {
            for (size_t slot = 0; slot < entries; slot++) {
                write_rule(slot, maker.rule(bank == 1));
            }
            for (size_t slot = 0; slot < scopes; slot++) {
                write_scope(slot, maker.scope());
            }
            flip();
        }
        CHECK(rig.layers - before == rig.now - start, "seed %u: a layer a cycle", seed);
        CHECK(rig.slowest <= MOST_LATENCY, "seed %u: %lu cycles", seed, rig.slowest);
        latency = rig.slowest;
    }

    // The running bank has narrow rules, so each wins where it matches. A tenant may have no scope.
    void every_slot_of_a_full_table_wins() {
        for (const Rule &rule : rig.running().rules) {
            if (rule.mask.tenant != 0 || is_void(rule.client_ports) || is_void(rule.server_ports)) {
                continue;
            }
            rig.traffic = [&] { return Frame{maker.layer_for(rule, rig.running())}; };
            rig.run_until([&] { return rig.winners.count(rule.entry.field().value) == 1; },
                          "each slot wins");
        }
    }

    void rows_change_one_at_a_time_under_any_load() {
        for (unsigned round = 0; round < 150; round++) {
            start_traffic(pace(), pace(), dice.percent(50) ? 4 : 0);
            if (dice.percent(40)) {
                Rule rule = maker.rule(false);
                rule.entry.exists = dice.percent(70);
                write_rule(dice.below(entries), rule);
            }
            if (dice.percent(20)) {
                Scope scope = maker.scope();
                scope.tenant *= dice.percent(50);
                write_scope(dice.below(scopes), scope);
            }
            read_back();
            rig.run(dice.below(100));
            flip();
        }
        rig.drain();
    }

    void reset_under_load_empties_both_banks() {
        const Tables former = rig.running();
        start_traffic(100, 50, 0);
        rig.run(100);
        rig.restart();
        rig.traffic = [&] { return maker.frame(former); };
        for (unsigned bank = 0; bank < 2; bank++) {
            read_back();
            rig.run(1000);
            flip();
        }
        rig.drain();
    }

    const Rig &result() const {
        return rig;
    }
    uint64_t latency = 0;

  private:
    static bool is_void(const Range &range) {
        return range.first > range.last;
    }
    unsigned pace() {
        return dice.percent(40) ? 100 : 10 + dice.below(90);
    }

    void start_traffic(unsigned offered, unsigned taken, unsigned pausing) {
        rig.traffic = [this] { return maker.frame(rig.running()); };
        std::tie(rig.offered, rig.taken, rig.pausing) = std::tie(offered, taken, pausing);
    }

    // What a command does not use is noise.
    Command command(Kind kind, size_t slot) {
        return {kind,
                slot,
                maker.rule(false),
                maker.scope(),
                dice.percent(50),
                dice.percent(50),
                uint16_t(rig.running().epoch + 1 + dice.below(0xffff))};
    }
    void write(const Command &it) {
        const uint64_t cycles = rig.obey(it);
        CHECK(cycles == WRITE_CYCLES, "seed %u: a write took %lu cycles", seed, cycles);
    }
    void write_rule(size_t slot, const Rule &rule) {
        Command it = command(WRITE_RULE, slot);
        it.rule = rule;
        write(it);
    }
    void write_scope(size_t slot, const Scope &scope) {
        Command it = command(WRITE_SCOPE, slot);
        it.scope = scope;
        write(it);
    }
    void read_back() {
        rig.obey(command(READ_RULE, dice.below(entries)));
        rig.obey(command(READ_SCOPE, dice.below(scopes)));
    }
    void flip() {
        rig.obey(command(FLIP, 0));
    }

    const size_t entries, scopes;
    const unsigned seed;
    Dice dice;
    Maker maker;
    Rig rig;
};

int main(int count, char **arguments) {
    if (count != 4) {
        std::fputs("usage: bench ENTRIES SCOPES SEEDS\n", stderr);
        return EXIT_FAILURE;
    }
    const auto number = [&](int i) { return std::stoul(arguments[i]); };
    // Registers and memories start with noise.
    Verilated::randReset(2);
    std::map<std::string, unsigned> seen;
    uint64_t layers = 0, latency = 0;
    for (unsigned seed = 0; seed < seeds(number(3)); seed++) {
        Verilated::randSeed(int(seed) + 1);
        Bench bench(number(1), number(2), seed);
        bench.writes_and_flips_cost_no_cycle();
        bench.every_slot_of_a_full_table_wins();
        bench.rows_change_one_at_a_time_under_any_load();
        bench.reset_under_load_empties_both_banks();
        for (const auto &[what, times] : bench.result().seen) {
            seen[what] += times;
        }
        layers += bench.result().layers;
        latency = bench.latency;
    }
    for (const auto &[what, times] : seen) {
        CHECK(times > 0, "the runs had no %s", what.c_str());
        std::printf("%s: %u, ", what.c_str(), times);
    }
    std::printf("\nclassify: ok, %lu layers, one a cycle, each in %lu cycles\n", layers, latency);
}
