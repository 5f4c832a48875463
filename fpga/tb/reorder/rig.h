// Drives the stage's ports, and tells the model of all that crosses them.
#pragma once

#include "model.h"

#include <functional>
#include <memory>

class Vtop;
class VerilatedContext;

// In how many cycles of a hundred each neighbour of the stage is willing.
struct Pace {
    unsigned frames = 100, messages = 100, inside = 100, outside = 100, host = 100, judge = 100;
};

class Rig {
  public:
    explicit Rig(unsigned seed);
    Rig(const Rig &) = delete;
    Rig &operator=(const Rig &) = delete;
    ~Rig();

    Model model;
    Dice dice;
    Pace pace;
    unsigned cycles_per_tick = 0;       // Zero stops the time
    std::deque<const Story *> awaiting; // The copies that the host has got, and owes a verdict
    uint64_t stalls = 0;                // Cycles in which a beat was offered and not taken

    const Story &offer(Frame frame);
    void send(const std::vector<Verdict> &verdicts, const Bytes &frame = {}, size_t padding = 0);
    void send_as(const Bytes &bytes, const std::vector<Verdict> &verdicts, const Bytes &frame);
    void send_claim(const Bytes &claim);
    void send_bad(const Bytes &message);
    static Verdict verdict_on(const Story &story, Kind kind = PASS);

    void step();
    void run(unsigned cycles);
    // Until nothing has moved for longer than a patrol takes.
    void run_until_quiet();
    void wake_host();
    bool has_host() const;
    size_t frames_waiting() const {
        return model.stories.size() - offered;
    }
    size_t messages_waiting() const {
        return messages.size();
    }

  private:
    struct Message {
        Bytes bytes;
        std::function<void()> has_come;
    };
    struct Receiver {
        Bytes bytes;
        Bytes shown; // A beat that was not taken has to stay
        uint64_t started = 0;
    };

    void drive_frames();
    void drive_messages();
    void drive_answers();
    void watch_inputs();
    void watch_outputs();
    void watch_counts();
    bool receive(Receiver &receiver, bool valid, bool ready, const uint32_t *data, uint64_t keep,
                 bool last, size_t length);

    std::unique_ptr<VerilatedContext> context;
    std::unique_ptr<Vtop> top;
    std::deque<Message> messages;
    std::deque<Bytes> answers;
    Bytes frame_bytes, shown_verdict;
    size_t offered = 0, frame_at = 0, message_at = 0;
    bool frame_shown = false, message_shown = false, answer_shown = false;
    Receiver ports[2], host;
    uint64_t last_moved = 0;
};
