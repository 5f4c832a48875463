#include "policy/ranges.h"

#include "tests.h"

enum { POINTS = 64 };

static uint64_t as_bits(const Ranges *ranges, Point base) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < POINTS; i++)
        bits |= (uint64_t)ranges_overlap(ranges, (Range){base + i, base + i}) << i;
    return bits;
}

TEST(merging_and_cutting_into_prefixes_keep_the_set) {
    for (unsigned seed = 0; seed < 10 * seeds(); seed++) {
        seed_with(seed);
        // At either end of the space, where sums overflow.
        Point base = seed % 2 ? 0 : EVERYTHING.last - (POINTS - 1);
        Arena arena = {0};
        Ranges ranges = {0};
        uint64_t model = 0;
        for (unsigned count = below(6); count > 0; count--) {
            unsigned first = below(POINTS), last = first + below(1 + below(POINTS - first));
            PUSH(&arena, ranges, ((Range){base + first, base + last}));
            for (unsigned i = first; i <= last; i++)
                model |= (uint64_t)1 << i;
        }
        ranges_merge(&ranges);
        Ranges prefixes = ranges_as_prefixes(&arena, &ranges, POINTS);
        assert_int_equal(as_bits(&ranges, base), model);
        assert_int_equal(as_bits(&prefixes, base), model);
        EACH (prefix, prefixes) {
            Point size = prefix->last - prefix->first + 1, sibling = prefix->first ^ size;
            assert_true((size & (size - 1)) == 0 && (prefix->first & (size - 1)) == 0);
            EACH (other, prefixes)
                assert_false(other->first == sibling && other->last == sibling + size - 1);
        }
        arena_free(&arena);
    }
}

TEST(a_prefix_is_written_without_its_host_bits) {
    static const struct {
        const char *address;
        unsigned length;
        const char *text;
    } cases[] = {{"10.0.1.1", 24, "10.0.1.0/24"},
                 {"10.0.1.1", 0, "0.0.0.0/0"},
                 {"255.255.255.255", 32, "255.255.255.255/32"},
                 {"2001:DB8::1", 128, "2001:db8::1/128"},
                 {"2001:db8:ffff::", 33, "2001:db8:8000::/33"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Family family;
        Point address;
        assert_true(address_parse(cases[i].address, &family, &address));
        PrefixText shown = prefix_text(family, prefix_of(address, cases[i].length));
        assert_string_equal(shown.text, cases[i].text);
    }
}

int test_ranges(void) {
    const struct CMUnitTest ranges[] = {
        cmocka_unit_test(merging_and_cutting_into_prefixes_keep_the_set),
        cmocka_unit_test(a_prefix_is_written_without_its_host_bits),
    };
    return cmocka_run_group_tests(ranges, NULL, NULL);
}
