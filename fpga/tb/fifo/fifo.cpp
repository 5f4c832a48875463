#include "Vtop.h"
#include "bench.h"

#include <deque>

constexpr size_t DEPTH = 8;
constexpr size_t SPARE = 3;

// Returns how many words passed in 1,000 cycles.
static unsigned run(unsigned seed, unsigned offered, unsigned taken) {
    Dice dice(seed);
    Vtop fifo;
    std::deque<uint32_t> inside;
    unsigned passed = 0;
    reset(fifo);
    for (unsigned cycle = 0; cycle < 1000; cycle++) {
        fifo.s_valid = dice.percent(offered);
        fifo.s_data = dice.below(1ULL << 32);
        fifo.m_ready = dice.percent(taken);
        settle(fifo);
        const size_t room = DEPTH + fifo.m_valid - inside.size();
        CHECK(fifo.s_ready == (room >= 1), "seed %u, room for %zu", seed, room);
        CHECK(fifo.s_spare == (room >= SPARE), "seed %u, room for %zu", seed, room);
        if (fifo.m_valid && fifo.m_ready) {
            CHECK(!inside.empty() && fifo.m_data == inside.front(), "seed %u", seed);
            inside.pop_front();
            passed++;
        }
        if (fifo.s_valid && fifo.s_ready) {
            inside.push_back(fifo.s_data);
        }
        edge(fifo);
    }
    return passed;
}

int main() {
    CHECK(run(0, 100, 100) == 998, "a word a cycle, after two cycles");
    for (unsigned seed = 0; seed < seeds(81); seed++) {
        CHECK(run(seed, 20 + seed % 9 * 10, 20 + seed / 9 % 9 * 10) > 100, "seed %u", seed);
    }
    std::puts("fifo: ok");
}
