//! Causes in the bytes of a buffer.

use pass_explain::Cause;

use crate::question::{expect, marked, rule};
use crate::wire::{CLIENT, Connection, get, gzip, response, talk};

#[track_caller]
fn on_stream(options: &str, bytes: &[u8], cause: Cause, phrases: &[&str]) -> String {
    marked(&expect(&rule(options), &talk(&[bytes]), cause, phrases)).into()
}

#[test]
fn a_content_three_bytes_beyond_within() {
    let options = r#"content:"user="; content:"root"; within:6;"#;
    let phrases = ["3 bytes beyond `within`", r#"With content:"root"; within:9, the rule matches"#];
    assert_eq!(on_stream(options, b"user=.....root", Cause::Within, &phrases), "root");
}

#[test]
fn the_nearest_of_several_places_counts() {
    let options = r#"content:"user="; content:"root"; within:6;"#;
    on_stream(options, b"user=.........root user=...root", Cause::Within, &["1 byte beyond"]);
}

#[test]
fn contents_that_lie_outside_their_other_bounds() {
    on_stream(
        r#"content:"root"; depth:5;"#,
        b"...root",
        Cause::Depth,
        &["2 bytes beyond `depth`", "depth:7"],
    );
    on_stream(r#"content:"root"; startswith;"#, b".root", Cause::Depth, &["startswith"]);
    on_stream(
        r#"content:"root"; offset:5;"#,
        b"...root",
        Cause::Offset,
        &["2 bytes short of `offset`", "offset:3"],
    );
    let after = r#"content:"user="; content:"root"; distance:4;"#;
    on_stream(
        after,
        b"user=.root....",
        Cause::Distance,
        &["3 bytes short of `distance`", "distance:1"],
    );
    on_stream(after, b"root user=....", Cause::Distance, &["before the previous match"]);
    on_stream(
        r#"content:"root"; endswith;"#,
        b"root root\r\n",
        Cause::Endswith,
        &["followed by 2 bytes"],
    );
}

#[test]
fn depth_counts_from_a_later_packet_too() {
    let frames = Connection::open(40000).send(CLIENT, "..........").send(CLIENT, ".root").close();
    expect(
        &rule(r#"content:"root"; depth:4;"#),
        &frames,
        Cause::Depth,
        &["1 byte beyond", "packet 5"],
    );
}

#[test]
fn a_content_in_another_letter_case() {
    let phrases = [r#"With content:"marker"; nocase, the rule matches"#];
    assert_eq!(
        on_stream(r#"content:"marker";"#, b"a MarKer", Cause::ContentCase, &phrases),
        "MarKer"
    );
}

#[test]
fn a_fix_that_is_not_enough_says_what_fails_next() {
    let phrases = [r#"and then fails at content:"other""#];
    on_stream(r#"content:"marker"; content:"other";"#, b"MARKER", Cause::ContentCase, &phrases);
}

#[test]
fn a_content_that_is_absent_or_misspelt() {
    on_stream(r#"content:"marker";"#, b"nothing here", Cause::ContentAbsent, &["nothing here"]);
    let phrases = ["differs from it in 1 byte"];
    assert_eq!(
        on_stream(r#"content:"password";"#, b"my passw0rd!", Cause::ContentAbsent, &phrases),
        "passw0rd"
    );
}

#[test]
fn a_content_in_another_buffer() {
    let frames = talk(&[
        &get("/%2e%2e/x", "User-Agent: marker\r\n"),
        &response("Content-Encoding: gzip\r\n", &gzip(&b"secret ".repeat(9))),
    ]);
    let elsewhere = |options, buffer: &str| {
        let answer = expect(&rule(options), &frames, Cause::ContentElsewhere, &[]);
        assert_eq!(answer.reason.bytes.unwrap().buffer, buffer);
    };
    elsewhere(r#"http.uri; content:"marker";"#, "http.user_agent");
    elsewhere(r#"http.uri; content:"%2e%2e";"#, "http.uri.raw");
    elsewhere(r#"content:"secret secret secret";"#, "file.data");
}

#[test]
fn a_buffer_that_is_absent() {
    let frames = talk(&[&get("/marker", "")]);
    let phrases = ["No message from this side has http.cookie", "http.host"];
    expect(&rule(r#"http.cookie; content:"token";"#), &frames, Cause::BufferAbsent, &phrases);
    let body = rule(r#"http.request_body; content:"marker";"#);
    expect(&body, &frames, Cause::BufferAbsent, &["The content is in http.uri"]);
}

#[test]
fn buffers_that_match_in_different_requests() {
    let frames =
        talk(&[&[get("/marker", "User-Agent: a\r\n"), get("/", "User-Agent: tool\r\n")].concat()]);
    let rule = rule(r#"http.uri; content:"marker"; http.user_agent; content:"tool";"#);
    expect(&rule, &frames, Cause::Apart, &["not in the same message"]);
}

#[test]
fn a_packet_rule_does_not_see_across_packets() {
    let frames = Connection::open(40000).send(CLIENT, "a mar").send(CLIENT, "ker").close();
    expect(
        &rule(r#"dsize:>1; content:"marker";"#),
        &frames,
        Cause::ContentSplit,
        &["spans several"],
    );
}

#[test]
fn what_a_negation_rules_out() {
    assert_eq!(
        on_stream(r#"content:"GET"; content:!"safe";"#, b"GET safe", Cause::Negation, &[]),
        "safe"
    );
    on_stream(r#"content:"GET"; pcre:!"/s.fe/";"#, b"GET safe", Cause::Negation, &[]);
}

#[test]
fn a_regex_is_followed_as_far_as_it_matches() {
    let phrases = [r"as far as /id=\d+/, and /&admin/ does not follow"];
    on_stream(r#"pcre:"/id=\d+&admin/";"#, b"id=123 guest", Cause::Pcre, &phrases);
    on_stream(
        r#"pcre:"/admin/";"#,
        b"ADMIN",
        Cause::Pcre,
        &[r#"With pcre:"/admin/i", the rule matches"#],
    );
    on_stream(r#"content:"b"; pcre:"/a/R";"#, b"ab", Cause::Pcre, &["not from the previous match"]);
}

#[test]
fn byte_tests_show_the_number_that_they_read() {
    let options = r#"content:"len"; byte_test:2,>,1000,1,relative;"#;
    let phrases = ["byte_test:2,>,1000,1,relative", "read as 258 (0x102)"];
    assert_eq!(on_stream(options, b"len:\x01\x02..", Cause::ByteTest, &phrases), "|01 02|");
    on_stream(options, b"len:\x01", Cause::ByteTest, &["no number to read"]);
    on_stream(
        r#"content:"len"; byte_jump:1,0,relative;"#,
        b"len\x50..",
        Cause::ByteTest,
        &["80", "leaves"],
    );
    let extracted = r#"byte_extract:1,0,size; content:"end"; within:size;"#;
    on_stream(extracted, b"\x04..end", Cause::Within, &["1 byte beyond"]);
}

#[test]
fn sizes_are_stated() {
    let frames = talk(&[&get("/marker", "")]);
    expect(&rule("http.uri; bsize:>20;"), &frames, Cause::Size, &["bsize:>20", "is 7 bytes"]);
    on_stream(
        r#"content:"a"; isdataat:50,relative;"#,
        b"a....",
        Cause::Size,
        &["followed by 4 bytes"],
    );
}

#[test]
fn bytes_are_shown_after_their_transforms() {
    let rule = rule(r#"http.uri; to_uppercase; content:"marker";"#);
    assert_eq!(
        marked(&expect(&rule, &talk(&[&get("/marker", "")]), Cause::ContentCase, &[])),
        "MARKER"
    );
}

#[test]
fn payloads_and_rules_cannot_steer_the_terminal() {
    let rule = rule("msg:\"\u{1b}[2J\u{202e}\"; content:\"marker\";");
    let frames = talk(&[b"\x1b]0;x\x07\r\n\x9bMARKER\x1b[2J"]);
    let text =
        expect(&rule, &frames, Cause::ContentCase, &["|1b|]0|3b|x|07 0d 0a 9b|MARKER|1b|[2J"])
            .to_string();
    assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')), "{text:?}");
}

#[test]
fn look_ups_in_datasets() {
    let frames = talk(&[&get("/", "")]);
    let listed = rule("http.host; dataset:isset,hosts,type string;");
    expect(&listed, &frames, Cause::Dataset, &["dataset:isset,hosts", "example.com"]);
    let learned = rule("http.host; dataset:unset,hosts,type string;");
    expect(&learned, &frames, Cause::Dataset, &["a dataset that rules change"]);
}

#[test]
fn a_field_that_is_a_number() {
    let query = b"\0\x13\0\x07\x01\0\0\x01\0\0\0\0\0\0\x01a\0\0\x01\0\x01";
    let frames =
        Connection::between("10.0.0.1:999", "10.0.0.2:53", None).send(CLIENT, query).close();
    expect(&rule("dns.opcode:4;"), &frames, Cause::Value, &["dns.opcode is 0"]);
}
