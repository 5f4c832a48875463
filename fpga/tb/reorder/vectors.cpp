// The cases of protocol/vectors/reorder.json, and the batches of codec.json.
#include "cases.h"
#include "rig.h"

#include <algorithm>
#include <jansson.h>
#include <string>

namespace {

using Document = std::unique_ptr<json_t, void (*)(json_t *)>;

Document load(const std::string &path) {
    json_error_t error;
    Document document(json_load_file(path.c_str(), 0, &error), json_decref);
    CHECK(document != nullptr, "%s: %s", path.c_str(), error.text);
    return document;
}

std::vector<json_t *> list(const json_t *object, const char *key) {
    const json_t *array = json_object_get(object, key);
    std::vector<json_t *> items(json_array_size(array));
    for (size_t i = 0; i < items.size(); i++) {
        items[i] = json_array_get(array, i);
    }
    return items;
}

std::string text(const json_t *object, const char *key) {
    const char *value = json_string_value(json_object_get(object, key));
    return value != nullptr ? value : "";
}

uint32_t number(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

Bytes hex(const json_t *object, const char *key) {
    Bytes bytes;
    for (const json_t *line : list(object, key)) {
        const std::string digits = json_string_value(line);
        for (size_t at = 0; at < digits.size(); at += digits[at] == ' ' ? 1 : 2) {
            if (digits[at] != ' ') {
                bytes.push_back(std::stoul(digits.substr(at, 2), nullptr, 16));
            }
        }
    }
    return bytes;
}

// What can be seen of a frame's fate. The stage says nothing of one that the host drops.
std::string fate_of(const Story &story) {
    switch (story.departure) {
    case THEN_DROP_DEADLINE:
        return "drop.deadline";
    case THEN_DROP_FLOW:
        return "drop.flow";
    case THEN_OPEN_DEADLINE:
        return story.left != 0 ? "open.deadline" : "";
    default:
        return story.left != 0 ? "pass" : "";
    }
}

void play(const json_t *it) {
    const std::map<std::string, Kind> kinds{
        {"PASS", PASS}, {"DROP", DROP}, {"DROP_FLOW", DROP_FLOW}};
    const std::string name = text(it, "name");
    Rig rig(0);
    std::map<uint32_t, const Story *> stories;
    std::map<uint32_t, std::string> fates;
    size_t late = 0;
    rig.wake_host();
    for (const json_t *event : list(it, "events")) {
        if (number(event, "in") != 0) {
            Frame frame{json_is_false(json_object_get(event, "host")) ? Way::CARD : Way::INLINE};
            frame.lane = frame.flow = number(event, "flow");
            frame.fails_open = text(event, "onFailure") == "open";
            stories[number(event, "in")] = &rig.offer(frame);
        } else if (number(event, "verdict") != 0) {
            rig.send({Rig::verdict_on(*stories.at(number(event, "verdict")),
                                      kinds.at(text(event, "is")))});
        }
        for (uint32_t tick = 0; tick < number(event, "wait"); tick++) {
            rig.model.tick++;
            rig.wake_host();
        }
        rig.run_until_quiet();

        for (const json_t *out : list(event, "out")) {
            const bool is_plain = json_is_integer(out);
            const std::string fate = is_plain ? "pass" : json_string_value(json_array_get(out, 1));
            fates[json_integer_value(is_plain ? out : json_array_get(out, 0))] =
                fate == "drop.rule" ? "" : fate;
        }
        for (const auto &[packet, story] : stories) {
            CHECK(fate_of(*story) == fates[packet], "%s: packet %u", name.c_str(), packet);
        }
        late += json_is_true(json_object_get(event, "late"));
        CHECK(rig.model.late == late, "%s", name.c_str());
    }
}

void read_batch(const json_t *it) {
    const bool is_bad = !text(it, "error").empty();
    const Bytes bytes = hex(it, "bytes");
    Rig rig(0);
    if (is_bad) {
        rig.send_bad(bytes);
    } else {
        std::vector<Verdict> verdicts;
        for (const json_t *fields : list(it, "verdicts")) {
            verdicts.push_back({static_cast<Kind>(number(fields, "verdict_kind")),
                                static_cast<uint16_t>(number(fields, "lane")),
                                number(fields, "sequence"), number(fields, "flow"),
                                static_cast<uint8_t>(number(fields, "drop_reason")),
                                number(fields, "to_outside") != 0,
                                static_cast<uint16_t>(number(fields, "server_port")),
                                static_cast<uint8_t>(number(fields, "protocol")),
                                number(fields, "server_listens") != 0});
        }
        rig.send_as(bytes, verdicts, hex(it, "frame"));
    }
    rig.run_until_quiet();
    CHECK(rig.has_host() != is_bad, "%s", text(it, "name").c_str());
    rig.model.check_all_is_done();
}

} // namespace

void run_vectors(const char *folder) {
    const Document reorder = load(std::string(folder) + "/reorder.json");
    const Document codec = load(std::string(folder) + "/codec.json");
    const auto cases = list(reorder.get(), "cases");
    const auto batches = list(codec.get(), "batches");
    CHECK(!cases.empty() && !batches.empty(), "the vectors have cases");
    std::for_each(cases.begin(), cases.end(), play);
    std::for_each(batches.begin(), batches.end(), read_batch);
}
