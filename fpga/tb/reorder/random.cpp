// Seeded traffic of every kind, against a host that shuffles, loses, repeats and delays its
// verdicts.
#include "cases.h"
#include "rig.h"

#include <algorithm>

namespace {

constexpr uint32_t INJECTED = 1U << 31; // No frame has such a number

Frame any_frame(Dice &dice, unsigned lanes, unsigned long_share) {
    constexpr Way WAYS[] = {Way::CARD,   Way::CARD,   Way::CARD,    Way::UNORDERED,
                            Way::DENIED, Way::INLINE, Way::INLINE,  Way::INLINE,
                            Way::INLINE, Way::MIRROR, Way::AUDITED, Way::UNCLASSIFIED};
    Frame frame{WAYS[dice.below(std::size(WAYS))]};
    const unsigned lane = dice.below(lanes);
    frame.lane = lane + LANES * dice.below(2);
    frame.flow = dice.percent(5) ? 0 : 0x80000000 + lane * 4 + dice.below(4);
    frame.length = 60 + (dice.percent(long_share) ? dice.below(dice.percent(10) ? 9541 : 1455)
                                                  : dice.below(8));
    frame.from_outside = dice.percent(50);
    frame.audit = dice.percent(10);
    frame.fails_open = dice.percent(50);
    frame.resumed = dice.percent(30);
    return frame;
}

Bytes spoil(Dice &dice, std::vector<Verdict> verdicts) {
    verdicts.resize(std::max<size_t>(verdicts.size(), 1));
    Bytes bytes = batch(verdicts);
    const size_t some_kind = 48 + 16 * dice.below(verdicts.size());
    switch (dice.below(8)) {
    case 0:
        bytes.resize(1 + dice.below(bytes.size() - 1));
        return bytes;
    case 1:
        bytes[dice.below(16)] ^= 1 << dice.below(8);
        return bytes;
    case 2:
        bytes[some_kind] = INJECT + dice.below(251);
        return bytes;
    case 3:
        bytes[16] = 90 + dice.below(166);
        bytes.resize(48 + 16 * bytes[16]);
        return bytes;
    case 4:
        verdicts.back().kind = INJECT;
        return batch(verdicts, noise(INJECTED, 9601 + dice.below(5000)));
    case 5:
        verdicts.back().kind = INJECT;
        bytes = batch(verdicts, noise(INJECTED, 200));
        bytes.resize(bytes.size() - 1 - dice.below(200));
        return bytes;
    case 6:
        bytes = claim(0);
        bytes.resize(16 + dice.below(48));
        return bytes;
    default:
        return noise(dice.below(1U << 31), 4 + dice.below(16000));
    }
}

class Host {
  public:
    Host(Rig &rig, unsigned lost_share) : rig(rig), dice(rig.dice), lost_share(lost_share) {
    }

    void send_some(size_t most) {
        std::vector<Verdict> verdicts;
        while (verdicts.size() < most && !rig.awaiting.empty()) {
            std::swap(rig.awaiting.front(),
                      rig.awaiting[dice.percent(50) ? 0 : dice.below(rig.awaiting.size())]);
            if (dice.percent(10) && !done.empty()) {
                verdicts.push_back(any_verdict(
                    *done[done.size() - 1 -
                          dice.below(std::min<size_t>(done.size(), dice.percent(50) ? 2 : 500))]));
            } else if (dice.percent(3)) {
                verdicts.push_back(stray_verdict(*rig.awaiting.front()));
            } else {
                done.push_back(rig.awaiting.front());
                rig.awaiting.pop_front();
                if (!dice.percent(lost_share)) {
                    verdicts.push_back(any_verdict(*done.back()));
                }
            }
        }
        if (dice.percent(4)) {
            rig.send_bad(spoil(dice, verdicts));
        }
        if (dice.percent(10)) {
            rig.send_claim(claim(rig.model.cycle));
        }
        send(verdicts);
    }

  private:
    Verdict any_verdict(const Story &story) {
        const Kind kind = dice.percent(85) ? PASS : static_cast<Kind>(dice.below(4));
        Verdict verdict = Rig::verdict_on(story, kind);
        verdict.drop_reason = dice.percent(5) ? 5 : 0;
        return verdict;
    }

    // It nearly names the frame, and must not settle it.
    Verdict stray_verdict(const Story &story) {
        Verdict verdict = Rig::verdict_on(story, DROP);
        if (dice.percent(30)) {
            verdict.lane += LANES;
        } else if (dice.percent(50)) {
            verdict.sequence += 1U << (20 + dice.below(12));
        } else {
            verdict.kind = EXPECT;
            verdict.server_port = dice.below(65536);
        }
        return verdict;
    }

    void send(std::vector<Verdict> verdicts) {
        Bytes frame;
        if (verdicts.size() < 89 && dice.percent(5)) {
            verdicts.push_back({INJECT, 0, 0, 0, 0, dice.percent(50)});
            frame =
                noise(INJECTED + rig.model.cycle, 54 + dice.below(dice.percent(10) ? 9547 : 80));
        } else if (!verdicts.empty() && verdicts.back().kind == PASS && dice.percent(5)) {
            frame = noise(INJECTED, 60 + dice.below(200));
        }
        rig.send(verdicts, frame, dice.percent(10) ? dice.below(dice.percent(5) ? 5000 : 200) : 0);
    }

    Rig &rig;
    Dice &dice;
    unsigned lost_share;
    std::vector<const Story *> done;
};

void run(unsigned seed, std::map<uint8_t, size_t> &outcomes) {
    Rig rig(seed);
    Dice &dice = rig.dice;
    // Where time stands still, no deadline can make up for a frame that the stage has forgotten.
    const bool keeps_time = seed % 3 != 0;
    Host host(rig, keeps_time ? dice.below(4) : 0);
    rig.cycles_per_tick = keeps_time ? 4 : 0;
    rig.model.deadline = 100 + dice.below(300);
    rig.model.steer_mask = dice.below(256);
    rig.model.may_overload = true;

    const auto any_pace = [&] {
        return dice.percent(50) ? 100U : 10U + static_cast<unsigned>(dice.below(90));
    };
    for (unsigned phase = 0; phase < 12; phase++) {
        rig.pace = {any_pace(), any_pace(), any_pace(), any_pace(), any_pace(), any_pace()};
        const unsigned lanes = dice.percent(50) ? 1 + dice.below(3) : LANES;
        const unsigned long_share = dice.percent(50) ? 0 : dice.below(20);
        const unsigned batches = dice.percent(15) ? 0 : 1 + dice.below(dice.percent(50) ? 3 : 50);
        for (unsigned cycle = 0; cycle < 2000; cycle++) {
            if (rig.frames_waiting() == 0) {
                rig.offer(any_frame(dice, lanes, long_share));
            }
            if (rig.messages_waiting() == 0 && dice.percent(batches)) {
                host.send_some(dice.percent(50) ? 89 : dice.below(90));
            }
            rig.step();
        }
    }
    rig.pace = {};
    do {
        while (!rig.awaiting.empty()) {
            host.send_some(89);
        }
        rig.run_until_quiet();
    } while (!rig.awaiting.empty());
    rig.model.tick += keeps_time ? rig.model.deadline : 0;
    rig.run_until_quiet();
    rig.model.check_all_is_done();
    for (const auto &[outcome, frames] : rig.model.outcomes) {
        outcomes[outcome] += frames;
    }
}

} // namespace

void run_random() {
    std::map<uint8_t, size_t> outcomes;
    size_t counts = 0;
    for (unsigned seed = 0; seed < seeds(IS_FULL_SIZE ? 6 : 24); seed++) {
        std::printf("seed %u\n", seed);
        run(seed, outcomes);
    }
    for (uint8_t outcome = TO_HOST; outcome <= THEN_DROP_FLOW; outcome++) {
        CHECK(outcomes[outcome] != 0, "no frame has had outcome %u", outcome);
        counts += outcome <= OPEN_OVERLOAD ? outcomes[outcome] : 0;
    }
    std::printf("%zu random frames have met the model\n", counts);
}
