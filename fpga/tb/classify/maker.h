// Random rows that overlap each other, and frames that lie on their edges.
#pragma once

#include "bench.h"
#include "tables.h"

class Maker {
  public:
    explicit Maker(unsigned seed) : dice(seed), has_plain_scopes(seed % 2 == 0) {
        for (size_t i = 0; i < 3; i++) {
            roots.push_back(bits(128));
            vnis.push_back(1 + dice.below(0xffffff));
            vlans.push_back(1 + dice.below(4094));
            tenants.push_back(1 + dice.below(0xffff));
        }
    }

    Scope scope() {
        Scope it{};
        it.tenant = dice.percent(70) ? pick(tenants) : 1 + dice.below(0xffff);
        it.generation = bits(32);
        if (dice.percent(35)) {
            it.vni = dice.percent(80) ? pick(vnis) : 1 + dice.below(0xffffff);
        } else if (dice.percent(50) || !has_plain_scopes) {
            it.vlan = dice.percent(80) ? pick(vlans) : 1 + dice.below(4094);
        }
        it.ipv6 = dice.percent(50);
        it.prefix = prefix(it.ipv6, 4);
        return it;
    }

    // A narrow rule matches nothing that another one does, so it wins whatever its priority.
    Rule rule(bool is_narrow) {
        Rule it{};
        const auto mask = [&](uint32_t all) { return dice.percent(20) ? all : 0; };
        // Equal priorities and equal fids are common.
        it.entry = {true, uint32_t(dice.percent(40) ? 1 + dice.below(3) : bits(31)),
                    uint32_t(bits(dice.percent(40) ? 1 : 20)), uint16_t(bits(14))};
        it.openers = dice.percent(70) ? 3 : 1 + dice.below(2);
        it.common = {pick(tenants),
                     dice.percent(70) ? pick(vnis) : 0,
                     dice.percent(70) ? pick(vlans) : 0,
                     protocol(),
                     dice.percent(50),
                     true};
        it.mask = {mask(0xffff), mask(0xffffff), mask(0xfff), mask(0xff), false, false};
        const bool is_of_server = dice.percent(50);
        for (Prefix *end : {&it.client, &it.server}) {
            const bool is_needed = (end == &it.server) == is_of_server;
            if (is_needed && is_narrow) {
                *end = {bits(width(it.common.ipv6)), ones(width(it.common.ipv6))};
            } else if (dice.percent(is_needed ? 90 : 50)) {
                *end = prefix(it.common.ipv6, 0);
            }
            it.mask.ipv6 |= end->mask != 0;
        }
        for (Range *end : {&it.client_ports, &it.server_ports}) {
            const bool is_named =
                dice.percent(50) && (it.mask.protocol == 0 || has_ports(it.common.protocol));
            *end = is_named ? range() : Range{0, 0xffff};
            it.mask.has_ports |= is_named;
        }
        return it;
    }

    Frame frame(const Tables &tables) {
        Frame layers{layer(tables)};
        if (layers[0].role == ERROR && dice.percent(80)) {
            Layer quote = layer(tables);
            const Layer &error = layers[0];
            std::tie(quote.role, quote.ipv6, quote.vlan, quote.vni) =
                std::tuple(QUOTE, error.ipv6, error.vlan, error.vni);
            layers.insert(layers.begin(), quote);
        }
        if (dice.percent(25)) {
            layers.insert(layers.begin(), layer(tables));
            layers[0].role = DATAGRAM;
        }
        for (Layer &it : layers) {
            it.from_outside = layers[0].from_outside;
            it.is_last = &it == &layers.back();
        }
        return layers;
    }

    // What this stage fills in comes as noise.
    Layer layer_for(const Rule &rule, const Tables &tables) {
        Layer it{};
        it.role =
            dice.percent(60)
                ? SEGMENT
                : pick<Role>({DATAGRAM, REQUEST, REPLY, ERROR, ERROR, DISCOVERY, RULED, UNJUDGED});
        it.is_last = true;
        it.from_outside = dice.percent(70);
        it.tunnelled = dice.percent(50);
        it.ipv6 = rule.common.ipv6 != dice.percent(3);
        it.protocol = dice.percent(80) ? near(rule.common.protocol, 8) : protocol();
        std::tie(it.vni, it.vlan) =
            std::pair(near(rule.common.vni, 24), near(rule.common.vlan, 12));
        const unsigned client = dice.below(2);
        it.addresses[client] = near(rule.client, it.ipv6);
        it.addresses[1 - client] = near(rule.server, it.ipv6);
        it.ports[client] = near(rule.client_ports);
        it.ports[1 - client] = near(rule.server_ports);
        if (dice.percent(30)) {
            const Scope &scope = pick(tables.scopes);
            it.ipv6 = scope.ipv6 != dice.percent(5);
            it.vni = scope.vni != 0 || dice.percent(70) ? near(scope.vni, 24) : it.vni;
            it.vlan = scope.vlan != 0 || dice.percent(70) ? near(scope.vlan, 12) : it.vlan;
            it.addresses = {near(scope.prefix, it.ipv6), it.addresses[1] & ones(width(it.ipv6))};
        } else if (dice.percent(8)) {
            const Prefix link =
                it.ipv6 ? Prefix{Wide(0x3fa) << 118, ~ones(118)} : Prefix{0xa9fe0000, 0xffff0000};
            it.addresses[0] = near(dice.percent(70) ? link : Prefix{0, ones(128)}, it.ipv6);
        }
        std::tie(it.inner_vlan, it.tenant, it.generation, it.epoch) =
            std::tuple(bits(12), bits(16), bits(32), bits(16));
        std::tie(it.tcp, it.payload, it.offsets) = std::tuple(bits(106), bits(64), bits(48));
        it.drop_reason = it.role == RULED ? bits(3) : 0;
        it.entries = {rule.entry, rule.entry};
        return it;
    }

  private:
    static unsigned width(bool ipv6) {
        return ipv6 ? 128 : 32;
    }
    static Wide ones(unsigned count) {
        return count == 0 ? 0 : ~Wide(0) >> (128 - count);
    }
    Wide bits(unsigned count) {
        const Wide high = dice.below(UINT64_MAX);
        return (high << 64 | dice.below(UINT64_MAX)) & ones(count);
    }
    template <class T> const T &pick(const std::vector<T> &all) {
        return all[dice.below(all.size())];
    }
    Layer layer(const Tables &tables) {
        return layer_for(pick(tables.rules), tables);
    }
    uint32_t protocol() {
        return pick<uint32_t>({6, 6, 17, 132, 1, 58, uint8_t(bits(8))});
    }
    uint16_t port() {
        const unsigned high = pick<unsigned>({0, 0x1f, 0x20, 0xff, uint8_t(bits(8))});
        return high << 8 | pick<unsigned>({0, 0xff, uint8_t(bits(8)), uint8_t(bits(8))});
    }

    // Prefixes branch off a few roots at any depth, so they nest. They keep their host bits.
    Prefix prefix(bool ipv6, unsigned shortest) {
        const unsigned all = width(ipv6), length = shortest + dice.below(all + 1 - shortest);
        const Wide branch = bits(dice.percent(50) ? dice.below(all) : 0);
        return {(pick(roots) ^ branch) & ones(all), ones(all) & ~ones(all - length)};
    }
    // A few are empty.
    Range range() {
        const uint16_t one = port(), other = dice.percent(20) ? one : port();
        return dice.percent(3) ? Range{one, other}
                               : Range{std::min(one, other), std::max(one, other)};
    }

    uint32_t near(uint32_t value, unsigned count) {
        return dice.percent(93) ? value : value ^ 1U << dice.below(count);
    }
    Wide near(const Prefix &it, bool ipv6) {
        const Wide all = ones(width(ipv6)), first = it.address & it.mask,
                   last = first | (all & ~it.mask);
        const Wide within = first | (bits(128) & ~it.mask);
        return all & (dice.percent(80) ? pick<Wide>({first, last, within})
                                       : pick<Wide>({first - 1, last + 1,
                                                     within ^ Wide(1) << dice.below(width(ipv6))}));
    }
    uint16_t near(const Range &it) {
        return dice.percent(70)
                   ? pick<int>({it.first, it.last, (it.first + it.last) / 2})
                   : pick<int>({it.first - 1, it.last + 1, it.first + 256, it.last - 256, port()});
    }

    Dice dice;
    bool has_plain_scopes;
    std::vector<Wide> roots;
    std::vector<uint32_t> vnis, vlans, tenants;
};
