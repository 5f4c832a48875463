#include "model.h"

#include <algorithm>

void Model::frame_came(uint32_t number) {
    stories[number].came = cycle;
    stories[number].came_tick = tick;
    for_host.push_back({number, {}});
}

void Model::answer_came(const Bytes &answer) {
    for_host.push_back({0, answer});
}

void Model::batch_came(const std::vector<Verdict> &batch, const Bytes &frame) {
    for (const Verdict &verdict : batch) {
        if (verdict.is_on_flow()) {
            for_judge.push_back(verdict.bytes());
        }
        if (verdict.kind == INJECT) {
            injected.emplace_back(frame, verdict.to_outside);
        }
        verdicts += verdict.settles();
        const auto known = numbers.find({verdict.lane, verdict.sequence});
        if (verdict.settles() && known != numbers.end() && stories[known->second].was_ruled == 0) {
            stories[known->second].was_ruled = cycle;
            stories[known->second].ruling = verdict.kind;
        }
    }
}

void Model::claim_came(const Bytes &claim) {
    for_judge.push_back(claim);
}

void Model::bad_message_came() {
    bad_sent++;
}

Story &Model::story_of(const Count &count) {
    CHECK(count.fid < stories.size(), "fid %u", count.fid);
    Story &story = stories[count.fid];
    CHECK(count.bytes == story.length && count.has_entry == (story.way != Way::UNCLASSIFIED),
          "frame %u", story.number);
    outcomes[count.outcome]++;
    return story;
}

void Model::arrival_counted(const Count &count) {
    Story &story = story_of(count);
    CHECK(story.number == counted, "frame %u is counted in place of %zu", story.number, counted);
    counted++;

    const bool fails_closed = story.waits() && !story.fails_open;
    const auto without_host = [&](uint8_t closed, uint8_t open) -> uint8_t {
        return fails_closed ? closed : story.is_inspected() ? open : uint8_t{PASSED};
    };
    uint8_t usual =
        story.needs_host() && has_host ? uint8_t{TO_HOST} : without_host(DROP_DOWN, OPEN_DOWN);
    if (story.way == Way::DENIED) {
        usual = story.denial()[1];
    }
    const bool is_shed =
        usual == TO_HOST && count.outcome == without_host(DROP_OVERLOAD, OPEN_OVERLOAD);
    const bool cannot_queue = count.outcome == DROP_OVERLOAD && usual != DROP_DOWN &&
                              story.way != Way::DENIED && story.way != Way::UNORDERED;
    CHECK(count.outcome == usual || (may_overload && (is_shed || cannot_queue)),
          "frame %u has outcome %u, not %u", story.number, count.outcome, usual);

    story.arrival = count.outcome;
    if (story.arrival == TO_HOST) {
        story.sequence = FIRST_SEQUENCE + copies[story.lane % LANES]++;
        numbers[{story.lane % LANES, story.sequence}] = story.number;
    }
    if ((story.arrival == OPEN_DOWN || story.arrival == OPEN_OVERLOAD) && story.has_flow() &&
        !story.resumed) {
        notes_owed[story.flow]++;
    }
}

void Model::audit_counted(const Count &count) {
    Story &story = story_of(count);
    CHECK(count.outcome == AUDITED_POLICY + story.number % 2 && !story.was_audited, "frame %u",
          story.number);
    story.was_audited = true;
}

void Model::departure_counted(const Count &count) {
    Story &story = story_of(count);
    CHECK(story.departure == NO_OUTCOME, "frame %u is counted twice", story.number);
    story.departure = count.outcome;
    if (count.outcome == THEN_DROP_FLOW) {
        return;
    }
    CHECK(story.was_held_for_verdict() &&
              count.outcome == (story.fails_open ? THEN_OPEN_DEADLINE : THEN_DROP_DEADLINE),
          "frame %u has outcome %u", story.number, count.outcome);
    CHECK(tick >= story.came_tick + deadline || last_down > story.came, "frame %u expires early",
          story.number);
    if (story.fails_open && story.has_flow() && !story.resumed) {
        notes_owed[story.flow]++;
    }
}

void Model::port_got(const Bytes &frame, bool outside, uint64_t started) {
    if (!injected.empty() && injected.front() == std::pair(frame, outside)) {
        injected.pop_front();
        return;
    }
    const uint32_t number = get(frame, 0, 4);
    CHECK(number < stories.size() && stories[number].left == 0,
          "frame %u is unknown, or leaves twice", number);
    Story &story = stories[number];
    CHECK(frame == noise(number, story.length) && outside != story.from_outside, "frame %u",
          number);
    CHECK(!story.was_held_for_verdict() || story.was_ruled != 0 ||
              story.departure == THEN_OPEN_DEADLINE,
          "frame %u leaves unsettled", number);
    story.started_out = started;
    story.left = cycle;
}

const Story *Model::host_got(const Bytes &message) {
    while (!for_host.empty() && for_host.front().answer.empty() &&
           stories[for_host.front().number].arrival != TO_HOST) {
        for_host.pop_front();
    }
    CHECK(!for_host.empty(), "the host gets %zu bytes too many", message.size());
    const ForHost next = for_host.front();
    for_host.pop_front();
    if (!next.answer.empty()) {
        CHECK(message == next.answer, "the host gets something else than its answer");
        return nullptr;
    }
    const Story &story = stories[next.number];
    CHECK(message == story.copy(story.sequence, steer_mask), "the copy of frame %u", story.number);
    return &story;
}

void Model::judge_got(const Bytes &message) {
    if (!for_judge.empty() && message == for_judge.front()) {
        for_judge.pop_front();
        return;
    }
    CHECK(message.size() == 16 && message[0] == PASS && message[1] != 0,
          "the judge gets what is neither next nor a note");
    const uint32_t flow = get(message, 8, 4);
    CHECK(notes_owed[flow] > 0, "flow %u has not passed unseen", flow);
    notes_owed[flow]--;
}

void Model::check_lane(const std::vector<const Story *> &lane) const {
    std::map<uint32_t, std::vector<const Story *>> condemners;
    uint64_t last_left = 0;
    for (const Story *story : lane) {
        const bool has_expired =
            story->departure == THEN_DROP_DEADLINE || story->departure == THEN_OPEN_DEADLINE;
        const bool obeys = story->was_held_for_verdict() && !has_expired;
        const bool is_taken = story->departure == THEN_DROP_FLOW;
        const bool is_refused = obeys && (story->ruling == DROP || story->ruling == DROP_FLOW);
        // One that fails open is counted only as dropped, if it expires behind a DROP_FLOW.
        const bool is_unsure = obeys && is_taken && story->fails_open;
        CHECK(!obeys || story->was_ruled != 0 || is_unsure, "frame %u was never settled",
              story->number);
        CHECK(!(is_refused && is_taken) || is_unsure, "frame %u is counted twice", story->number);
        const bool passes = !is_refused && !is_taken && story->departure != THEN_DROP_DEADLINE;
        CHECK(passes == (story->left != 0), "frame %u has the wrong fate", story->number);

        // A frame that came after the verdict is the judge's to drop, and may have found its lane
        // empty.
        auto &before = condemners[story->has_flow() ? story->flow : 0];
        const bool is_doomed = std::any_of(before.begin(), before.end(), [&](const Story *it) {
            return story->was_whole < it->was_ruled;
        });
        CHECK(!(is_doomed && passes), "frame %u outlives its flow", story->number);
        CHECK(!is_taken || !before.empty(), "frame %u is dropped for another's flow",
              story->number);
        if (is_refused && !is_taken && story->ruling == DROP_FLOW && story->has_flow() &&
            !story->audit) {
            before.push_back(story);
        }

        if (passes) {
            CHECK(story->left > last_left, "frame %u overtakes another", story->number);
            last_left = story->left;
        }
    }
}

void Model::check_all_is_done() const {
    CHECK(counted == stories.size(), "%zu of %zu frames are counted", counted, stories.size());
    CHECK(for_judge.empty() && injected.empty(), "a message of the host's is lost");
    CHECK(bad == bad_sent, "%zu of %zu bad messages are counted", bad, bad_sent);
    for (const ForHost &next : for_host) {
        CHECK(next.answer.empty() && stories[next.number].arrival != TO_HOST,
              "the host lacks something");
    }

    std::map<uint16_t, std::vector<const Story *>> lanes;
    size_t obeyed = 0;
    size_t unsure = 0;
    for (const Story &story : stories) {
        CHECK(story.was_audited == (story.way == Way::AUDITED && story.arrival == PASSED),
              "frame %u", story.number);
        if (story.was_admitted() && story.way != Way::UNORDERED) {
            lanes[story.lane % LANES].push_back(&story);
        } else {
            CHECK(story.was_admitted() == (story.left != 0), "frame %u", story.number);
        }
        if (story.was_held_for_verdict() && story.was_ruled != 0) {
            const bool is_taken = story.departure == THEN_DROP_FLOW;
            obeyed += story.departure == NO_OUTCOME || is_taken;
            unsure += is_taken && story.fails_open;
        }
    }
    for (const auto &lane : lanes) {
        check_lane(lane.second);
    }
    CHECK(late >= verdicts - obeyed && late <= verdicts - obeyed + unsure,
          "%zu verdicts are counted late, not %zu", late, verdicts - obeyed);

    size_t owed = 0;
    for (const auto &flow : notes_owed) {
        owed += flow.second;
    }
    CHECK(owed == notes_lost, "%zu notes are missing, and %zu counted as lost", owed, notes_lost);
}
