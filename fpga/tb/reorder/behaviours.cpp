// One promise each. The model checks everything else meanwhile.
#include "cases.h"
#include "rig.h"

#include <algorithm>

namespace {

void pass_all(Rig &rig) {
    while (!rig.awaiting.empty()) {
        std::vector<Verdict> verdicts;
        for (; !rig.awaiting.empty() && verdicts.size() < 89; rig.awaiting.pop_back()) {
            verdicts.push_back(Rig::verdict_on(*rig.awaiting.back()));
        }
        rig.send(verdicts);
    }
}

void finish(Rig &rig) {
    rig.pace = {};
    rig.run_until_quiet();
    pass_all(rig);
    rig.run_until_quiet();
    rig.model.check_all_is_done();
}

// Returns how many of them were admitted.
size_t flood(Rig &rig, const Frame &frame, size_t frames) {
    const size_t refused = rig.model.outcomes[DROP_OVERLOAD];
    for (size_t i = 0; i < frames; i++) {
        rig.offer(frame);
    }
    rig.run_until_quiet();
    return frames - (rig.model.outcomes[DROP_OVERLOAD] - refused);
}

void every_length_passes_on_the_card_and_by_the_host() {
    Rig rig(1);
    rig.wake_host();
    rig.pace = {90, 90, 80, 80, 80, 80};
    for (size_t length = 60; length <= 9600; length++) {
        // At small sizes, one of the two ways is enough for the lengths in mid-beat.
        const bool takes_both = IS_FULL_SIZE || length < 200 || (length + 1) % 64 < 3;
        const Story *last = nullptr;
        if (takes_both || length % 8 != 0) {
            last = &rig.offer({Way::CARD, 1, 1, length, length % 2 == 0});
        }
        if (takes_both || length % 8 == 0) {
            last = &rig.offer({Way::INLINE, 1, 1, length, length % 3 == 0});
        }
        for (unsigned cycle = 0; last->left == 0; cycle++) {
            CHECK(cycle < 10000, "a frame of %zu bytes is stuck", length);
            pass_all(rig);
            rig.step();
        }
    }
    finish(rig);
}

void a_stalled_elephant_leaves_room_for_others() {
    Rig rig(2);
    rig.model.may_overload = true;
    rig.wake_host();
    const auto stall = [&](uint16_t lane) {
        rig.offer({Way::INLINE, lane});
        return flood(rig, {Way::CARD, lane, 1, 1024}, CELLS / 16) * 16;
    };
    const size_t first = stall(0);
    const size_t second = stall(1);
    CHECK(first > CELLS / 3 && first < CELLS / 2, "the first holds %zu cells", first);
    CHECK(second > CELLS / 7 && second < CELLS / 4, "the second holds %zu cells", second);
    for (uint16_t lane = 2; lane < 7; lane++) {
        stall(lane);
    }
    CHECK(flood(rig, {Way::INLINE, 7}, 16) == 16, "a mouse finds room");
    finish(rig);
    CHECK(stall(0) == first, "every cell is free again");
    finish(rig);
}

void a_full_buffer_loses_nothing_that_it_has_admitted() {
    Rig rig(3);
    rig.model.may_overload = true;
    rig.wake_host();
    for (uint16_t lane = 0; lane < LANES; lane++) {
        rig.offer({Way::INLINE, lane});
        rig.run(2);
    }
    rig.run_until_quiet();
    // Elephants take all but the reserve, and then mice take that.
    for (uint16_t lane = 0; lane < LANES - 1; lane++) {
        for (size_t cells = 0; cells < (lane < 4 ? CELLS / 2 : MOUSE); cells += 10) {
            rig.offer({Way::CARD, lane, 1, 640});
        }
    }
    for (unsigned frame = 0; frame < 20; frame++) {
        rig.offer({Way::CARD, LANES - 1});
    }
    rig.run_until_quiet();
    size_t held = 0;
    for (const Story &story : rig.model.stories) {
        held += story.was_admitted() ? (story.length + 63) / 64 : 0;
    }
    CHECK(held <= CELLS - LANES && held >= CELLS - LANES - 16, "%zu cells are held", held);
    finish(rig);
}

void a_lane_has_a_window_at_the_host() {
    Rig rig(4);
    rig.model.may_overload = true;
    rig.wake_host();
    rig.pace.frames = 30;
    const size_t admitted = flood(rig, {Way::INLINE}, 2 * WINDOW);
    CHECK(admitted >= WINDOW - 8 && admitted <= WINDOW, "%zu frames are at the host", admitted);
    finish(rig);
}

void a_host_that_reads_nothing_stalls_nothing() {
    Rig rig(5);
    rig.model.may_overload = true;
    rig.wake_host();
    rig.pace.host = 0;
    CHECK(flood(rig, {Way::INLINE, 0, 1, 1500}, 100) < 100,
          "the elephant fills its part of the queue");
    for (unsigned i = 0; i < 3000; i++) {
        rig.offer({i % 2 == 0 ? Way::CARD : Way::MIRROR, 2});
    }
    rig.run_until_quiet();
    CHECK(rig.stalls == 0 && rig.model.stories.back().left != 0, "%lu stalls", rig.stalls);
    CHECK(flood(rig, {Way::INLINE, 1}, 16) == 16, "a mouse finds room");
    finish(rig);
}

void a_silent_host_is_down_after_one_deadline() {
    Rig rig(6);
    rig.model.tick = (1U << TIME_BITS) - 5;
    rig.run(5);
    CHECK(!rig.has_host(), "it starts down");
    rig.wake_host();
    rig.model.tick += 9;
    const Story &held = rig.offer({Way::INLINE, 0, 1, 60, false, true});
    rig.send_claim(claim(1));
    rig.send_bad(Bytes(60));
    rig.run_until_quiet();
    CHECK(rig.has_host() && held.left == 0, "it has one more tick");
    rig.model.tick++;
    rig.run(2);
    const Story &closed = rig.offer({Way::INLINE, 1});
    const Story &open = rig.offer({Way::INLINE, 2, 2, 60, false, true});
    rig.run_until_quiet();
    CHECK(closed.arrival == DROP_DOWN && open.arrival == OPEN_DOWN, "onFailure applies at once");
    CHECK(held.left != 0, "nothing waits for a host that is down");
    for (unsigned lap = 0; lap < 8; lap++) {
        rig.model.tick += 1U << (TIME_BITS - 2);
        rig.run(5);
        CHECK(!rig.has_host(), "the clock's wrap does not wake it");
    }
    rig.wake_host();
    finish(rig);
}

void a_pinhole_is_open_before_its_announcement_leaves() {
    Rig rig(7);
    rig.wake_host();
    const Story &story = rig.offer({Way::INLINE});
    rig.run_until_quiet();
    rig.pace.judge = 0;
    rig.send({Rig::verdict_on(story, EXPECT), Rig::verdict_on(story)});
    rig.run_until_quiet();
    CHECK(story.left == 0, "it waits for the judge");
    finish(rig);
}

void a_judge_that_takes_no_notes_stalls_nothing() {
    Rig rig(8);
    rig.pace.judge = 0;
    flood(rig, {Way::MIRROR}, 2000);
    CHECK(rig.stalls == 0 && rig.model.notes_lost != 0, "%lu stalls", rig.stalls);
    finish(rig);
}

void held_frames_leave_although_the_ports_are_never_idle() {
    Rig rig(9);
    rig.wake_host();
    const Story &story = rig.offer({Way::INLINE, 0});
    rig.run_until_quiet();
    for (unsigned i = 0; i < 4000; i++) {
        rig.offer({Way::CARD, 1});
    }
    rig.run(100);
    pass_all(rig);
    rig.run(2000);
    CHECK(story.left != 0 && rig.frames_waiting() != 0, "it gets a gap");
    finish(rig);
}

} // namespace

void run_behaviours() {
    a_stalled_elephant_leaves_room_for_others();
    a_full_buffer_loses_nothing_that_it_has_admitted();
    a_lane_has_a_window_at_the_host();
    a_host_that_reads_nothing_stalls_nothing();
    a_silent_host_is_down_after_one_deadline();
    a_pinhole_is_open_before_its_announcement_leaves();
    a_judge_that_takes_no_notes_stalls_nothing();
    held_frames_leave_although_the_ports_are_never_idle();
    every_length_passes_on_the_card_and_by_the_host();
}
