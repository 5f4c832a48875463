// What every bench shares: seeds, checks and the clock.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>

// A bench that finds a fault ends with this status, which tells it from one that crashed.
constexpr int FAULT_FOUND = 3;

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            std::printf("%s:%d: not so: %s\n  ", __FILE__, __LINE__, #condition);                  \
            std::printf(__VA_ARGS__);                                                              \
            std::printf("\n");                                                                     \
            std::exit(FAULT_FOUND);                                                                \
        }                                                                                          \
    } while (false)

class Dice {
  public:
    explicit Dice(uint64_t seed) : engine(seed) {
    }
    uint64_t below(uint64_t limit) {
        return engine() % limit;
    }
    bool percent(unsigned chance) {
        return below(100) < chance;
    }

  private:
    std::mt19937_64 engine;
};

// PASS_SEEDS asks for more runs than the usual number.
inline unsigned seeds(unsigned usual) {
    const char *text = std::getenv("PASS_SEEDS");
    return text != nullptr ? std::strtoul(text, nullptr, 10) : usual;
}

// Lets the outputs follow the inputs, so that a handshake can be read before the edge.
template <class Model> void settle(Model &model) {
    model.clk = 0;
    model.eval();
}

template <class Model> void edge(Model &model) {
    model.clk = 1;
    model.eval();
}

template <class Model> void reset(Model &model, unsigned cycles = 1) {
    model.rst = 1;
    for (unsigned cycle = 0; cycle < cycles; cycle++) {
        settle(model);
        edge(model);
    }
    model.rst = 0;
}
