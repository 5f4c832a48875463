// Holds pass_parse to the decoder. Each script is played at full rate, and then shuffled, with gaps
// and back-pressure. The bytes past a frame's end, and all inputs that are not valid, are noise.
#include <algorithm>
#include <cstring>
#include <deque>
#include <fstream>
#include <numeric>

#include "bench.h"
#include "cases.h"
#include "verilated.h"

namespace {

constexpr size_t BEAT = 64;
constexpr unsigned TUNNEL_PORTS = 8;
constexpr unsigned TUNNEL_PORT_BITS = 19;
// From a frame's last beat to its first layer.
constexpr unsigned LATENCY = 40;
constexpr unsigned PATIENCE = 2000;

using TunnelPorts = std::remove_reference_t<decltype(Vtop::tunnel_ports)>;

// In percent of cycles.
struct Pace {
    unsigned offered = 100;
    unsigned beats_taken = 100;
    unsigned layers_taken = 100;
    unsigned tunnels_known = 100;
};

struct Result {
    size_t frames = 0;
    size_t beats = 0;
    size_t unjudged = 0;
    size_t declined = 0; // of those, the ones that the decoder has layers for
    uint64_t cycles = 0; // up to the last beat that went in
    uint64_t longest_wait = 0;
};

class Run {
  public:
    Run(Vtop &model, Script &script, Pace pace, uint64_t seed)
        : model(model), script(script), pace(pace), dice(seed) {
        model.denies_link_control = script.denies_link_control;
        model.denies_other_frames = script.denies_other_frames;
        model.verifies_checksums = script.verifies_checksums;
        place_tunnel_ports();
    }

    void add(Frame &frame) {
        ports[frame.from_outside].frames.push_back(&frame);
        left++;
    }

    // A reset after `most_cycles` finds frames in every stage.
    Result play(uint64_t most_cycles = UINT64_MAX) {
        for (; (left > 0 || !leaving.frames.empty()) && cycle < most_cycles; cycle++) {
            CHECK(cycle - moved_at < PATIENCE, "%s: it hangs", script.name.c_str());
            model.tunnel_ports = dice.percent(pace.tunnels_known) ? tunnel_ports : TunnelPorts{};
            offer(0);
            offer(1);
            model.m_ready = dice.percent(pace.beats_taken);
            model.m_layer_ready = dice.percent(pace.layers_taken);
            settle(model);
            watch_ports();
            if (model.m_valid && model.m_ready) {
                watch_beat();
            }
            if (model.m_layer_valid && model.m_layer_ready) {
                watch_layer();
            }
            edge(model);
        }
        model.s_valid = 0;
        return result;
    }

  private:
    struct Stream {
        std::deque<Frame *> frames;
        size_t at = 0;
        bool offers = false;

        size_t rest() const {
            return frames.front()->bytes.size() - at;
        }
        const uint8_t *bytes() const {
            return &frames.front()->bytes[at];
        }
        void step() {
            at = rest() > BEAT ? at + BEAT : 0;
            if (at == 0) {
                frames.pop_front();
            }
        }
    };

    Vtop &model;
    Script &script;
    Pace pace;
    Dice dice;
    std::array<Stream, 2> ports;
    TunnelPorts tunnel_ports{};
    Stream leaving;
    std::deque<std::pair<Frame *, uint64_t>> parsing;
    std::vector<Layer> layers;
    int last_port = -1;
    size_t left = 0;
    uint64_t cycle = 0;
    uint64_t moved_at = 0;
    Result result;

    // They take other places in each run. The unused ones name a port that is no tunnel's.
    void place_tunnel_ports() {
        std::vector<uint32_t> all = script.tunnel_ports;
        all.resize(TUNNEL_PORTS, 3 << 16 | 53);
        std::rotate(all.begin(), all.begin() + static_cast<long>(dice.below(TUNNEL_PORTS)),
                    all.end());
        for (unsigned bit = 0; bit < TUNNEL_PORTS * TUNNEL_PORT_BITS; bit++) {
            const uint32_t value = all[bit / TUNNEL_PORT_BITS] >> (bit % TUNNEL_PORT_BITS) & 1;
            tunnel_ports[bit / 32] |= value << (bit % 32);
        }
    }

    void offer(unsigned number) {
        Stream &port = ports[number];
        if (port.offers) {
            return;
        }
        port.offers = !port.frames.empty() && dice.percent(pace.offered);
        uint32_t *data = &model.s_data[number * BEAT / 4];
        std::generate_n(data, BEAT / 4, [&] { return dice.below(1ULL << 32); });
        if (port.offers) {
            std::memcpy(data, port.bytes(), std::min(port.rest(), BEAT));
        }
        const auto put = [number](auto &pair, unsigned bits, uint64_t value) {
            pair = (pair & ~(((1U << bits) - 1) << number * bits)) | value << number * bits;
        };
        put(model.s_valid, 1, port.offers);
        put(model.s_last, 1, port.offers ? port.rest() <= BEAT : dice.percent(50));
        put(model.s_length, 14, port.offers ? port.frames.front()->bytes.size() : dice.below(9600));
    }

    void watch_ports() {
        const unsigned taken = model.s_valid & model.s_ready;
        if (taken == 0) {
            return;
        }
        CHECK(taken != 3, "%s: it takes both ports at once", script.name.c_str());
        const int number = taken == 2;
        Stream &port = ports[number];
        const Stream &other = ports[1 - number];
        CHECK(other.at == 0, "%s: it cuts into a frame", script.name.c_str());
        if (port.at == 0) {
            CHECK(!other.offers || number != last_port, "%s: a port misses its turn",
                  script.name.c_str());
            leaving.frames.push_back(port.frames.front());
        }
        if (port.rest() <= BEAT) {
            parsing.emplace_back(port.frames.front(), cycle);
        }
        port.step();
        port.offers = false;
        last_port = number;
        moved_at = cycle;
        result.beats++;
        result.cycles = cycle + 1;
    }

    void watch_beat() {
        CHECK(!leaving.frames.empty(), "%s: a beat too many", script.name.c_str());
        const Frame &frame = *leaving.frames.front();
        CHECK(std::memcmp(model.m_data.data(), leaving.bytes(), std::min(leaving.rest(), BEAT)) ==
                      0 &&
                  model.m_last == (leaving.rest() <= BEAT) && model.m_length == frame.bytes.size(),
              "%s: at %zu of %s", script.name.c_str(), leaving.at, frame.hex.c_str());
        leaving.step();
    }

    void watch_layer() {
        CHECK(!parsing.empty(), "%s: a layer too many", script.name.c_str());
        Frame &frame = *parsing.front().first;
        if (layers.empty()) {
            result.longest_wait = std::max(result.longest_wait, cycle - parsing.front().second);
        }
        std::copy_n(model.m_layer.data(), LAYER_WORDS, layers.emplace_back().begin());
        moved_at = cycle;

        if (pace.tunnels_known < 100 && is_only_its_outer_layer(frame)) {
            finish_frame();
            return;
        }
        bool is_unjudged = layers.size() == 1;
        for (size_t word = 0; word < LAYER_WORDS; word++) {
            is_unjudged &= ((layers[0][word] ^ frame.unjudged[word]) & ~frame.open[word]) == 0;
        }
        if (!is_unjudged && layers.size() < frame.layers.size() &&
            layers.back() == frame.layers[layers.size() - 1]) {
            return;
        }
        CHECK(is_unjudged ? !frame.must_judge : layers == frame.layers,
              "%s: %s\n  gives%s\n  and not%s", script.name.c_str(), frame.hex.c_str(),
              hex_of(layers).c_str(), hex_of(frame.layers).c_str());
        CHECK(frame.found.empty() || frame.found == layers, "%s: what came before changes %s",
              script.name.c_str(), frame.hex.c_str());
        result.frames++;
        result.unjudged += is_unjudged;
        result.declined += is_unjudged && !frame.layers.empty();
        frame.found = layers;
        finish_frame();
    }

    bool is_only_its_outer_layer(const Frame &frame) const {
        Layer outer = frame.layers.at(0);
        for (size_t word = 0; word < LAYER_WORDS; word++) {
            outer[word] |= script.is_last[word];
        }
        return layers == std::vector<Layer>{outer};
    }

    void finish_frame() {
        layers.clear();
        parsing.pop_front();
        left--;
    }
};

// `ports` has a bit for each port whose frames are played.
Result at_full_rate(Vtop &model, Script &script, unsigned ports = 3) {
    Run run(model, script, {}, ports);
    for (Frame &frame : script.frames) {
        if (ports >> frame.from_outside & 1) {
            run.add(frame);
        }
    }
    return run.play();
}

void shuffled(Vtop &model, Script &script, uint64_t seed, uint64_t most_cycles = UINT64_MAX) {
    constexpr std::array<Pace, 5> PACES{
        {{50, 100, 100}, {100, 60, 100}, {100, 100, 15}, {80, 80, 80}, {25, 50, 50}}};
    Run run(model, script, PACES[seed % PACES.size()], seed);
    std::vector<Frame *> frames(script.frames.size());
    std::iota(frames.begin(), frames.end(), script.frames.data());
    std::shuffle(frames.begin(), frames.end(), std::mt19937_64(seed));
    for (Frame *frame : frames) {
        run.add(*frame);
    }
    run.play(most_cycles);
}

void at_pace(Vtop &model, Script &script, Pace pace) {
    Run run(model, script, pace, 0);
    for (Frame &frame : script.frames) {
        run.add(frame);
    }
    run.play();
}

// A frame is then a tunnel or a datagram, and never a mixture.
void tunnel_ports_may_change_at_any_time(Vtop &model, Script &script) {
    at_pace(model, script, {90, 100, 100, 50});
}

void a_long_stall_loses_no_frame_of_a_full_pipeline(Vtop &model, Script &script) {
    at_pace(model, script, {100, 100, 3});
}

void takes_a_beat_a_cycle(Vtop &model, Script &script) {
    for (const unsigned ports : {1, 2, 3}) {
        const Result it = at_full_rate(model, script, ports);
        CHECK(it.cycles == it.beats && it.longest_wait == LATENCY,
              "%zu beats in %lu cycles, latency %lu", it.beats, it.cycles, it.longest_wait);
        std::printf("parse: %s, %s: %zu frames, %zu beats in %lu cycles, latency %lu\n",
                    script.name.c_str(), ports == 3 ? "both ports" : "one port", it.frames,
                    it.beats, it.cycles, it.longest_wait);
    }
}

} // namespace

int main(int count, char **arguments) {
    std::ifstream cases(count == 2 ? arguments[1] : "");
    std::vector<Script> scripts = read_scripts(cases);
    if (scripts.empty()) {
        std::fputs("usage: bench FILE, with what parse-cases prints\n", stderr);
        return 1;
    }
    Verilated::randReset(2);
    Verilated::randSeed(1);
    Vtop model;
    reset(model);

    Result total;
    uint64_t seed = 0;
    unsigned directed = 0;
    for (Script &script : scripts) {
        const Result it = at_full_rate(model, script);
        total.frames += it.frames;
        total.unjudged += it.unjudged;
        total.declined += it.declined;
        if (script.name == "64 bytes" || script.name == "lengths") {
            takes_a_beat_a_cycle(model, script);
            directed++;
        }
        if (script.name == "64 bytes") {
            a_long_stall_loses_no_frame_of_a_full_pipeline(model, script);
        }
        if (script.name == "shapes of seed 1, plain") {
            tunnel_ports_may_change_at_any_time(model, script);
            directed++;
        }
        seed++;
        shuffled(model, script, seed, 100 + seed % 100);
        reset(model);
        shuffled(model, script, seed);
    }
    CHECK(directed == 3, "a script for a directed case is missing");
    std::printf("parse: %zu frames agree with the decoder. %zu are UNJUDGED, of which it has "
                "layers for %zu\n",
                total.frames, total.unjudged, total.declined);
}
