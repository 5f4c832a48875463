// The reference: one bank, searched row by row as protocol/target.md says.
#pragma once

#include "words.h"

#include <algorithm>
#include <tuple>

inline bool has_ports(uint32_t protocol) {
    return protocol == 6 || protocol == 17 || protocol == 132;
}

inline bool holds(const Prefix &prefix, Wide address) {
    return ((prefix.address ^ address) & prefix.mask) == 0;
}

inline bool holds(const Range &range, uint16_t port) {
    return range.first <= port && port <= range.last;
}

inline bool is_local(const Layer &layer) {
    const Wide address = layer.addresses[0];
    return address == 0 || (layer.ipv6 ? address >> 118 == 0x3fa : address >> 16 == 0xa9fe);
}

inline bool needs_search(const Layer &layer) {
    return layer.role != RULED && layer.role != UNJUDGED;
}

struct Tables {
    std::vector<Rule> rules;
    std::vector<Scope> scopes;
    uint16_t epoch;
    bool denies_link_control;

    Entry best_entry(const Layer &layer, unsigned client) const {
        const Common common{layer.tenant,   layer.vni,  layer.vlan,
                            layer.protocol, layer.ipv6, has_ports(layer.protocol)};
        Entry best{};
        for (const Rule &rule : rules) {
            const Entry &it = rule.entry;
            if (it.exists && (rule.openers >> client & 1) != 0 &&
                ((rule.common.field().value ^ common.field().value) & rule.mask.field().value) ==
                    0 &&
                holds(rule.client, layer.addresses[client]) &&
                holds(rule.server, layer.addresses[1 - client]) &&
                holds(rule.client_ports, layer.ports[client]) &&
                holds(rule.server_ports, layer.ports[1 - client]) &&
                (!best.exists ||
                 std::tie(it.priority, it.fid) < std::tie(best.priority, best.fid))) {
                best = it;
            }
        }
        return best;
    }

    std::vector<Scope> scopes_naming(uint32_t vni, uint32_t vlan) const {
        std::vector<Scope> named;
        std::copy_if(scopes.begin(), scopes.end(), std::back_inserter(named), [&](const Scope &it) {
            return it.tenant != 0 && it.vni == vni && it.vlan == vlan;
        });
        return named;
    }

    std::vector<Scope> scopes_of(const Layer &layer) const {
        std::vector<Scope> named;
        if (layer.vni != 0) {
            named = scopes_naming(layer.vni, 0);
        }
        if (named.empty() && layer.vlan != 0) {
            named = scopes_naming(0, layer.vlan);
        }
        return named.empty() ? scopes_naming(0, 0) : named;
    }

    // Sets the tenant, and returns the reason for a drop if there is one.
    uint8_t find_tenant(Layer &layer, const Layer *tunnel) const {
        std::tie(layer.tenant, layer.generation) = std::pair(0, 0);
        if (tunnel != nullptr && tunnel->tenant != 0) {
            std::tie(layer.tenant, layer.generation) = std::tie(tunnel->tenant, tunnel->generation);
        } else if (needs_search(layer)) {
            const std::vector<Scope> named = scopes_of(layer);
            const auto owner = std::find_if(named.begin(), named.end(), [&](const Scope &it) {
                return it.ipv6 == layer.ipv6 && holds(it.prefix, layer.addresses[0]);
            });
            if (owner != named.end()) {
                std::tie(layer.tenant, layer.generation) =
                    std::tie(owner->tenant, owner->generation);
            } else if (!named.empty() && !layer.from_outside &&
                       !(layer.is_last && is_local(layer))) {
                return SPOOFED;
            }
        }
        return layer.role == DISCOVERY && denies_link_control ? NOT_IP : 0;
    }

    Frame classify(Frame frame) const {
        Layer *tunnel = frame.size() > 1 && frame[0].role != QUOTE ? frame.data() : nullptr;
        const uint8_t outer_reason = tunnel != nullptr ? find_tenant(*tunnel, nullptr) : 0;
        const uint8_t reason = find_tenant(frame.back(), tunnel);
        for (Layer &layer : frame) {
            if (layer.role == QUOTE) {
                std::tie(layer.tenant, layer.generation) =
                    std::tie(frame.back().tenant, frame.back().generation);
            }
            if (const uint8_t its_reason = &layer == tunnel ? outer_reason : reason) {
                std::tie(layer.role, layer.drop_reason, layer.tcp) =
                    std::tuple(RULED, its_reason, 0);
            }
            layer.epoch = epoch;
            for (unsigned client = 0; client < 2; client++) {
                layer.entries[client] = needs_search(layer) ? best_entry(layer, client) : Entry{};
            }
        }
        return frame;
    }
};
