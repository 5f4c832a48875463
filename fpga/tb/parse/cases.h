// Reads what sfunctions/judge-bench's parse-cases prints. Bytes and layers are in hex.
//
//   script DENIES_LINK_CONTROL DENIES_OTHER_FRAMES VERIFIES_CHECKSUMS IS_LAST NAME
//   tunnel IS_VXLAN EITHER_END PORT
//   frame FROM_OUTSIDE MUST_JUDGE BYTES UNJUDGED OPEN LAYER...
//
// IS_LAST has only that bit of a layer. UNJUDGED is the layer that leaves the frame to the host,
// and OPEN has those of its bits that may differ. A frame that the decoder cannot put into layers
// has none.
#pragma once

#include <array>
#include <sstream>
#include <string>
#include <vector>

#include "Vtop.h"

constexpr size_t LAYER_WORDS = sizeof(Vtop::m_layer) / sizeof(uint32_t);
using Layer = std::array<uint32_t, LAYER_WORDS>;

struct Frame {
    bool from_outside = false;
    bool must_judge = false;
    std::string hex;
    std::vector<uint8_t> bytes;
    Layer unjudged{};
    Layer open{};
    std::vector<Layer> layers;
    // What the parser has made of it before.
    std::vector<Layer> found;
};

struct Script {
    std::string name;
    bool denies_link_control = false;
    bool denies_other_frames = false;
    bool verifies_checksums = false;
    Layer is_last{};
    // Each a tunnel_port_t.
    std::vector<uint32_t> tunnel_ports;
    std::vector<Frame> frames;
};

inline uint8_t digit_of(char hex) {
    return hex <= '9' ? hex - '0' : hex - 'a' + 10;
}

inline Layer layer_of(const std::string &hex) {
    Layer layer{};
    for (size_t digit = 0; digit < hex.size(); digit++) {
        layer.at(digit / 8) |= uint32_t{digit_of(hex[hex.size() - 1 - digit])} << (digit % 8 * 4);
    }
    return layer;
}

inline std::string hex_of(const std::vector<Layer> &layers) {
    std::string hex;
    for (const Layer &layer : layers) {
        hex += "\n    ";
        for (size_t digit = LAYER_WORDS * 8; digit-- > 0;) {
            hex += "0123456789abcdef"[(layer[digit / 8] >> (digit % 8 * 4)) & 15];
        }
    }
    return hex;
}

inline Frame read_frame(std::istream &words) {
    Frame frame;
    std::string unjudged;
    std::string open;
    words >> frame.from_outside >> frame.must_judge >> frame.hex >> unjudged >> open;
    for (size_t at = 0; at < frame.hex.size(); at += 2) {
        frame.bytes.push_back(digit_of(frame.hex[at]) << 4 | digit_of(frame.hex[at + 1]));
    }
    frame.unjudged = layer_of(unjudged);
    frame.open = layer_of(open);
    for (std::string layer; words >> layer;) {
        frame.layers.push_back(layer_of(layer));
    }
    return frame;
}

inline std::vector<Script> read_scripts(std::istream &lines) {
    std::vector<Script> scripts;
    for (std::string line, kind; std::getline(lines, line);) {
        std::istringstream words(line);
        words >> kind;
        if (kind == "script") {
            Script &it = scripts.emplace_back();
            words >> it.denies_link_control >> it.denies_other_frames >> it.verifies_checksums;
            std::string is_last;
            std::getline(words >> is_last >> std::ws, it.name);
            it.is_last = layer_of(is_last);
        } else if (kind == "tunnel") {
            uint32_t is_vxlan = 0;
            uint32_t either_end = 0;
            uint32_t port = 0;
            words >> is_vxlan >> either_end >> port;
            scripts.back().tunnel_ports.push_back(1 << 18 | is_vxlan << 17 | either_end << 16 |
                                                  port);
        } else {
            scripts.back().frames.push_back(read_frame(words));
        }
    }
    return scripts;
}
