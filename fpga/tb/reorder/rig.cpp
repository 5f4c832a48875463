#include "rig.h"

#include "Vtop.h"

#include <algorithm>
#include <cstring>

namespace {

// A stream has its first byte lowest. What lies beyond the frame's end is not zero.
void load_beat(uint32_t *data, const Bytes &bytes, size_t at) {
    std::memset(data, 0xa5, 64);
    std::memcpy(data, &bytes[at], std::min<size_t>(64, bytes.size() - at));
}

// A struct has its first byte highest.
void load_struct(uint32_t *words, const Bytes &bytes, size_t at, size_t size) {
    std::reverse_copy(&bytes[at], &bytes[at] + size, reinterpret_cast<uint8_t *>(words));
}

Bytes bytes_of_struct(const uint32_t *words, size_t size) {
    Bytes bytes(size);
    const auto *first = reinterpret_cast<const uint8_t *>(words);
    std::reverse_copy(first, first + size, bytes.begin());
    return bytes;
}

} // namespace

Rig::Rig(unsigned seed) : dice(seed), context(new VerilatedContext) {
    context->randReset(2);
    context->randSeed(static_cast<int>(seed) + 1);
    top = std::make_unique<Vtop>(context.get());
    top->s_valid = top->s_host_valid = top->s_answer_valid = 0;
    top->now = top->deadline = 0;
    reset(*top);
    for (unsigned cycle = 0; cycle < LANES * WINDOW + 1; cycle++) {
        settle(*top);
        edge(*top);
    }
}

Rig::~Rig() = default;

const Story &Rig::offer(Frame frame) {
    frame.number = model.stories.size();
    return model.stories.emplace_back(Story{frame});
}

void Rig::send(const std::vector<Verdict> &verdicts, const Bytes &frame, size_t padding) {
    Bytes bytes = batch(verdicts, frame);
    bytes.resize(bytes.size() + padding, 0xff);
    send_as(bytes, verdicts, frame);
}

void Rig::send_as(const Bytes &bytes, const std::vector<Verdict> &verdicts, const Bytes &frame) {
    messages.push_back({bytes, [this, verdicts, frame] { model.batch_came(verdicts, frame); }});
}

void Rig::send_claim(const Bytes &claim) {
    messages.push_back({claim, [this, claim] { model.claim_came(claim); }});
}

void Rig::send_bad(const Bytes &message) {
    messages.push_back({message, [this] { model.bad_message_came(); }});
}

Verdict Rig::verdict_on(const Story &story, Kind kind) {
    return {kind, static_cast<uint16_t>(story.lane % LANES), story.sequence, story.flow};
}

void Rig::drive_frames() {
    if (!frame_shown && frames_waiting() != 0 && dice.percent(pace.frames)) {
        const Story &story = model.stories[offered];
        if (frame_at == 0) {
            frame_bytes = noise(story.number, story.length);
            load_struct(top->s_metadata, story.metadata(), 0, 64);
        }
        load_beat(top->s_data, frame_bytes, frame_at);
        top->s_last = frame_at + 64 >= story.length;
        top->s_length = story.length;
        top->s_terms = 8 | story.fails_open << 2 | story.audit << 1 | (story.way == Way::UNORDERED);
        frame_shown = true;
    }
    top->s_valid = frame_shown;
}

void Rig::drive_messages() {
    if (!message_shown && !messages.empty() && dice.percent(pace.messages)) {
        const Bytes &bytes = messages.front().bytes;
        load_beat(top->s_host_data, bytes, message_at);
        top->s_host_last = message_at + 64 >= bytes.size();
        top->s_host_length = bytes.size();
        message_shown = true;
    }
    top->s_host_valid = message_shown;
}

void Rig::drive_answers() {
    if (!answer_shown && !answers.empty() && dice.percent(pace.judge)) {
        Bytes whole = answers.front();
        whole.resize(160, 0xff);
        load_struct(top->s_answer, whole, 0, 64);
        load_struct(top->s_answer_state, whole, 64, 32);
        load_struct(top->s_answer_inside, whole, 96, 32);
        load_struct(top->s_answer_outside, whole, 128, 32);
        answer_shown = true;
    }
    top->s_answer_valid = answer_shown;
}

void Rig::watch_inputs() {
    stalls += frame_shown && !top->s_ready;
    if (frame_shown && top->s_ready) {
        if (frame_at == 0) {
            model.frame_came(offered);
        }
        frame_at = top->s_last ? 0 : frame_at + 64;
        if (top->s_last) {
            model.stories[offered++].was_whole = model.cycle;
        }
        frame_shown = false;
        last_moved = model.cycle;
    }
    if (message_shown && top->s_host_ready) {
        message_at = top->s_host_last ? 0 : message_at + 64;
        if (top->s_host_last) {
            messages.front().has_come();
            messages.pop_front();
        }
        message_shown = false;
        last_moved = model.cycle;
    }
    if (answer_shown && top->s_answer_ready) {
        model.answer_came(answers.front());
        answers.pop_front();
        answer_shown = false;
    }
}

// Returns whether `receiver` has a whole frame.
bool Rig::receive(Receiver &receiver, bool valid, bool ready, const uint32_t *data, uint64_t keep,
                  bool last, size_t length) {
    const auto *first = reinterpret_cast<const uint8_t *>(data);
    CHECK(receiver.shown.empty() ||
              (valid && std::equal(first, first + 64, receiver.shown.begin())),
          "a beat is withdrawn");
    receiver.shown.assign(first, first + (valid && !ready ? 64 : 0));
    if (!valid || !ready) {
        return false;
    }
    if (receiver.bytes.empty()) {
        receiver.started = model.cycle;
    }
    const size_t rest = length - receiver.bytes.size();
    CHECK(last == (rest <= 64) && keep == (rest >= 64 ? ~0ULL : (1ULL << rest) - 1),
          "%zu of %zu bytes are left", rest, length);
    receiver.bytes.insert(receiver.bytes.end(), first, first + std::min<size_t>(rest, 64));
    last_moved = model.cycle;
    return last;
}

void Rig::watch_outputs() {
    for (unsigned port = 0; port < 2; port++) {
        if (receive(ports[port], top->m_port_valid >> port & 1, top->m_port_ready >> port & 1,
                    top->m_port_data, top->m_port_keep, top->m_port_last, top->m_port_length)) {
            model.port_got(ports[port].bytes, port == 1, ports[port].started);
            ports[port].bytes.clear();
        }
    }
    if (receive(host, top->m_host_valid, top->m_host_ready, top->m_host_data, top->m_host_keep,
                top->m_host_last, top->m_host_length)) {
        const Story *story = model.host_got(host.bytes);
        if (story != nullptr && story->waits()) {
            awaiting.push_back(story);
        }
        host.bytes.clear();
    }

    const Bytes verdict = top->m_verdict_valid ? bytes_of_struct(top->m_verdict, 16) : Bytes{};
    CHECK(shown_verdict.empty() || verdict == shown_verdict, "a verdict is withdrawn");
    shown_verdict = top->m_verdict_ready ? Bytes{} : verdict;
    if (top->m_verdict_valid && top->m_verdict_ready) {
        model.judge_got(verdict);
        last_moved = model.cycle;
    }
    if (top->m_claim_valid && top->m_claim_ready) {
        Bytes answer = bytes_of_struct(top->m_claim, 64);
        model.judge_got(answer);
        const bool has_flow = dice.percent(50);
        answer[20] |= 0x80 | has_flow << 6;
        append(answer, has_flow ? noise(model.cycle, 96) : Bytes{});
        answers.push_back(answer);
        last_moved = model.cycle;
    }
}

void Rig::watch_counts() {
    const auto watch = [&](uint64_t bits, void (Model::*tell)(const Count &)) {
        if (bits >> 43 & 1) {
            (model.*tell)({(bits >> 42 & 1) != 0, static_cast<uint32_t>(bits >> 22 & 0xfffff),
                           static_cast<uint8_t>(bits >> 14), bits & 0x3fff});
            last_moved = model.cycle;
        }
    };
    watch(top->arrival_count, &Model::arrival_counted);
    watch(top->audit_count, &Model::audit_counted);
    watch(top->departure_count, &Model::departure_counted);
    model.late += top->late_verdict;
    model.bad += top->bad_message;
    model.notes_lost += top->note_lost;
    last_moved = top->late_verdict ? model.cycle : last_moved;
    model.has_host = top->has_host;
    model.last_down = top->has_host ? model.last_down : model.cycle;
}

void Rig::step() {
    model.tick += cycles_per_tick != 0 && model.cycle % cycles_per_tick == 0;
    top->now = model.tick % (1U << TIME_BITS);
    top->deadline = model.deadline;
    top->steer_mask = model.steer_mask;
    drive_frames();
    drive_messages();
    drive_answers();
    top->m_port_ready = dice.percent(pace.inside) | dice.percent(pace.outside) << 1;
    top->m_host_ready = dice.percent(pace.host);
    top->m_verdict_ready = dice.percent(pace.judge);
    top->m_claim_ready = dice.percent(pace.judge);
    settle(*top);
    watch_inputs();
    watch_counts();
    watch_outputs();
    edge(*top);
    model.cycle++;
}

void Rig::run(unsigned cycles) {
    while (cycles-- > 0) {
        step();
    }
}

void Rig::run_until_quiet() {
    // Frames that are dropped leave without a sign.
    const uint64_t patience = 200 + 2 * LANES + (model.may_overload ? CELLS : 0);
    last_moved = model.cycle;
    while (model.cycle - last_moved < patience) {
        step();
    }
}

void Rig::wake_host() {
    send({});
    run(20);
    CHECK(has_host(), "a batch shows that the host is up");
}

bool Rig::has_host() const {
    return top->has_host;
}
