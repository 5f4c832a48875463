// What the stage owes to all that it is given. The model knows no cycle counts: it is told whether
// a frame met overload or its deadline, checks that it could have, and works out everything else.
#pragma once

#include "wire.h"

#include <deque>
#include <map>

struct Count {
    bool has_entry;
    uint32_t fid;
    uint8_t outcome;
    size_t bytes;
};

// The story of a frame. Times are in cycles, and zero is never.
struct Story : Frame {
    uint64_t came = 0, was_whole = 0, was_ruled = 0, started_out = 0, left = 0;
    uint64_t came_tick = 0;
    uint8_t arrival = NO_OUTCOME, departure = NO_OUTCOME;
    bool was_audited = false;
    uint32_t sequence = 0;
    Kind ruling = PASS;

    bool was_held_for_verdict() const {
        return arrival == TO_HOST && waits();
    }
    bool was_admitted() const {
        return arrival == TO_HOST || arrival == PASSED || arrival == OPEN_DOWN ||
               arrival == OPEN_OVERLOAD;
    }
};

class Model {
  public:
    std::deque<Story> stories; // By number
    uint64_t cycle = 1, tick = 0, deadline = 10;
    uint8_t steer_mask = 0;
    bool may_overload = false;
    // As it was in the cycle before, when the frame that is counted now was admitted.
    bool has_host = false;
    uint64_t last_down = 0;
    size_t late = 0, bad = 0, notes_lost = 0;
    std::map<uint8_t, size_t> outcomes;

    void frame_came(uint32_t number);
    void answer_came(const Bytes &answer);
    void batch_came(const std::vector<Verdict> &verdicts, const Bytes &frame);
    void claim_came(const Bytes &claim);
    void bad_message_came();

    void arrival_counted(const Count &count);
    void audit_counted(const Count &count);
    void departure_counted(const Count &count);
    void port_got(const Bytes &frame, bool outside, uint64_t started);
    // Returns the frame, unless it is an answer.
    const Story *host_got(const Bytes &message);
    void judge_got(const Bytes &message);

    // Once nothing moves any more.
    void check_all_is_done() const;

  private:
    struct ForHost {
        uint32_t number;
        Bytes answer;
    };

    void check_lane(const std::vector<const Story *> &lane) const;
    Story &story_of(const Count &count);

    size_t counted = 0, verdicts = 0, bad_sent = 0;
    std::map<uint16_t, uint32_t> copies;
    std::map<std::pair<uint16_t, uint32_t>, uint32_t> numbers;
    std::map<uint32_t, size_t> notes_owed;
    std::deque<ForHost> for_host;
    std::deque<Bytes> for_judge;
    std::deque<std::pair<Bytes, bool>> injected;
};
