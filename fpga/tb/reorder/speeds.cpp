// Rates and latencies, in cycles. The host answers at once, in batches.
#include "cases.h"
#include "rig.h"

#include <algorithm>

namespace {

constexpr size_t FRAMES = 4000;

struct Speed {
    double cycles;    // For each frame
    uint64_t latency; // The longest, from first beat in to first beat out
    uint64_t stalls;
};

Speed measure(Rig &rig, Way way, unsigned lanes, size_t length, bool shuffles, unsigned period) {
    const auto &stories = rig.model.stories;
    const size_t first = stories.size();
    for (unsigned cycle = 0; stories.size() < first + FRAMES || stories.back().left == 0; cycle++) {
        CHECK(cycle < 100 * FRAMES, "the frames are stuck");
        if (cycle % period == 0 && stories.size() < first + FRAMES) {
            rig.offer({way, static_cast<uint16_t>(stories.size() % lanes), 1, length});
        }
        if (cycle % 32 == 0 && !rig.awaiting.empty()) {
            std::vector<Verdict> verdicts;
            for (const Story *story : rig.awaiting) {
                verdicts.push_back(Rig::verdict_on(*story));
                std::swap(
                    verdicts.back(),
                    verdicts[shuffles ? rig.dice.below(verdicts.size()) : verdicts.size() - 1]);
            }
            rig.awaiting.clear();
            rig.send(verdicts);
        }
        rig.step();
    }
    rig.run_until_quiet();
    rig.model.check_all_is_done();

    uint64_t latency = 0;
    uint64_t end = 0;
    for (size_t i = first; i < stories.size(); i++) {
        const Story &story = stories[i];
        latency = std::max(latency, story.started_out - story.came);
        end = std::max(end, story.left);
    }
    const Speed speed{static_cast<double>(end - stories[first].left) / (FRAMES - 1), latency,
                      rig.stalls};
    std::printf("%-6s %4u lanes %4zu bytes %-8s %6.3f cycles a frame, %5.1f Mpps, at most %lu "
                "cycles through\n",
                way == Way::CARD     ? "card"
                : way == Way::MIRROR ? "mirror"
                                     : "host",
                lanes, length, shuffles ? "shuffled" : "", speed.cycles, 250 / speed.cycles,
                speed.latency);
    return speed;
}

// Frames that stay on the card come in every cycle, behind one that waits for a while.
void a_lane_catches_up_at_full_rate(Rig &rig) {
    const Story &hole = rig.offer({Way::INLINE});
    for (size_t i = 0; i < FRAMES; i++) {
        rig.offer({Way::CARD});
    }
    rig.run(50);
    rig.send({Rig::verdict_on(hole)});
    rig.run_until_quiet();
    rig.model.check_all_is_done();
    const uint64_t cycles = rig.model.stories.back().left - hole.left;
    std::printf("behind a hole, %zu frames leave in %lu cycles\n", FRAMES, cycles);
    CHECK(rig.stalls == 0 && cycles < FRAMES * 1.05, "%lu cycles", cycles);
}

} // namespace

void run_speeds() {
    Rig rig(0);
    rig.wake_host();
    for (const unsigned lanes : {1, LANES}) {
        for (const size_t length : {64, 65, 128, 129, 1514}) {
            const unsigned beats = (length + 63) / 64;
            const Speed card = measure(rig, Way::CARD, lanes, length, false, beats);
            CHECK(card.cycles == beats && card.stalls == 0 && card.latency <= 10, "a beat a cycle");
            // The metadata is one more beat on the link, which is then full.
            const Speed host = measure(rig, Way::INLINE, lanes, length, true, beats + 1);
            CHECK(host.cycles < (beats + 1) * 1.02 && host.stalls == 0, "as fast as the link");
        }
        CHECK(measure(rig, Way::INLINE, lanes, 64, false, 2).cycles < 2.04, "as fast as the link");
        CHECK(measure(rig, Way::MIRROR, lanes, 64, false, 2).cycles < 2.04, "as fast as the link");
    }
    a_lane_catches_up_at_full_rate(rig);
}
