#include <sodium.h>
#include <string.h>

#include "tests.h"
#include "uplink/options.h"
#include "uplink/rule_text.h"

#define FINGERPRINT "520a0b5898aec976dc68f583dcd84232f94785a57c1cdeb3de6bf4c1c3751f8a"

static Error error;

static void add_in_parts(RuleText *text, const json_t *file) {
    const char *rest = text_at(file, "text");
    do {
        char data[256];
        size_t size = below(strnlen(rest, 100) + 1);
        sodium_bin2base64(data, sizeof data, (const unsigned char *)rest, size,
                          sodium_base64_VARIANT_ORIGINAL);
        json_t *body = json_pack("{ss ss ss}", "digest", text->digest.hex, "file",
                                 text_at(file, "name"), "data", data);
        assert_true(rule_text_add(text, body, &error));
        json_decref(body);
        rest += size;
    } while (*rest);
}

TEST(rule_text_has_the_digests_of_the_vectors_however_it_is_cut) {
    json_t *vectors = json_load_file("../protocol/vectors/southbound.json", 0, NULL), *vector,
           *file;
    size_t i, j;
    assert_true(json_array_size(json_object_get(vectors, "digests")) > 0);
    for (unsigned seed = 0; seed < seeds(); seed++)
        json_array_foreach (json_object_get(vectors, "digests"), i, vector) {
            RuleText text = {0};
            seed_with(seed);
            json_array_foreach (json_object_get(vector, "files"), j, file)
                add_in_parts(&text, file);
            Digest digest = rule_text_digest(&text);
            assert_string_equal(digest.hex, text_at(vector, "digest"));
            rule_text_free(&text);
        }
    json_decref(vectors);
}

TEST(a_token_may_be_pasted_with_space_around_it_but_not_in_part) {
    Token token;
    assert_true(token_parse("\xef\xbb\xbf\n\tpass1.other." FINGERPRINT "\t", &token, &error));
    assert_true(token_parse(" pass1.s-e_c." FINGERPRINT "\r\n", &token, &error));
    assert_string_equal(token.secret, "s-e_c");
    assert_string_equal(token.authority.hex, FINGERPRINT);
    char whole[] = "pass1.secret." FINGERPRINT;
    for (size_t length = sizeof whole - 1; length-- > 0;) {
        whole[length] = 0;
        assert_false(token_parse(whole, &token, &error));
    }
}

TEST(an_address_has_a_usual_port_and_brackets_for_ipv6) {
    Arena arena = {0};
    Controllers list = {0};
    assert_true(
        controllers_parse(&arena, "a.example,10.0.0.1:1,[::1],[fd00::1]:65535", &list, &error));
    const char *found = "";
    EACH (address, list)
        found = formatted(&arena, "%s%s %s;", found, address->host, address->port);
    assert_string_equal(found, "a.example 7443;10.0.0.1 1;::1 7443;fd00::1 65535;");
    const char *bad[] = {"", "a,", "a:", "a:0", "a:65536", "::1", "[::1", "[::1]7", "[]", "a b"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(controllers_parse(&arena, bad[i], &list, &error));
    arena_free(&arena);
}

int test_uplink(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rule_text_has_the_digests_of_the_vectors_however_it_is_cut),
        cmocka_unit_test(a_token_may_be_pasted_with_space_around_it_but_not_in_part),
        cmocka_unit_test(an_address_has_a_usual_port_and_brackets_for_ipv6),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
