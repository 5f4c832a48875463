//! What rule options mean on one buffer.

use pass_decode::build;

use crate::harness::Engine;
use crate::wire::{get, talk};

fn matches(options: &str, payload: &[u8]) -> bool {
    let datagram = build::udp("10.0.0.1:1000".parse().unwrap(), "192.0.2.1:2000".parse().unwrap());
    let rule = format!("alert udp any any -> any any ({options} sid:1;)");
    Engine::new(&rule).run(&[datagram.payload(payload).ethernet()]).sids() == [1]
}

#[track_caller]
pub fn tells_apart(options: &str, hit: &[u8], miss: &[u8]) {
    assert!(matches(options, hit), "no match on the hit");
    assert!(!matches(options, miss), "a match on the miss");
}

#[track_caller]
fn tells_uris_apart(options: &str, hit: &str, miss: &str) {
    let engine =
        Engine::new(&format!("alert http any any -> any any (http.uri; {options} sid:1;)"));
    assert_eq!(engine.run(&talk(&[&get(hit, "")])).sids(), [1]);
    assert!(engine.run(&talk(&[&get(miss, "")])).sids().is_empty());
}

#[test]
fn depth_counts_from_the_offset_and_within_from_the_distance() {
    tells_apart(r#"content:"ab"; offset:2; depth:3;"#, b"...ab", b"....ab");
    tells_apart(r#"content:"a"; content:"bc"; distance:1; within:3;"#, b"a..bc", b"a...bc");
    tells_apart(r#"content:"cd"; content:"ab"; distance:-4; within:2;"#, b"abcd", b"ab.cd");
}

#[test]
fn a_later_occurrence_is_tried_when_what_follows_fails() {
    tells_apart(r#"content:"a"; content:"b"; within:1;"#, b"a.a.ab", b"a.a.a.b");
    tells_apart(r#"pcre:"/a\d/"; content:"b"; within:1;"#, b"a1.a2b", b"a1.a2.b");
    tells_apart(r#"content:"a"; content:!"b"; within:1;"#, b"abac", b"abab");
}

#[test]
fn a_relative_regex_starts_at_the_cursor() {
    tells_apart(r#"content:"id="; pcre:"/^\d+,/R";"#, b"id=x id=42,", b"id=x42,");
}

#[test]
fn byte_keywords_read_jump_and_remember() {
    tells_apart("byte_test:2,=,0x0201,1,little;", b".\x01\x02", b".\x02\x01");
    tells_apart("byte_test:1,=,3,0,bitmask 0x30;", b"\xf0", b"\xe0");
    tells_apart(r#"byte_jump:1,0,align; content:"x"; within:1;"#, b"\x01....x", b"\x01.x...");
    tells_apart(
        r#"byte_extract:1,0,n,string,dec; content:"x"; distance:n; within:1;"#,
        b"2..x",
        b"1..x",
    );
    let math = "byte_math:bytes 1,offset 0,oper *,rvalue 3,result n; byte_test:1,=,n,1;";
    tells_apart(math, b"\x02\x06", b"\x02\x05");
}

#[test]
fn a_huge_length_field_fails_its_test() {
    tells_apart(r#"byte_jump:8,0; content:"x"; within:1;"#, b"\0\0\0\0\0\0\0\0x", &[0xff; 9]);
    let offset = r#"byte_extract:8,0,n; content:"x"; offset:n;"#;
    tells_apart(offset, b"\0\0\0\0\0\0\0\x08x", b"\x7f\xff\xff\xff\xff\xff\xff\xffx");
}

#[test]
fn isdataat_after_a_negated_content_stands_for_endswith() {
    tells_uris_apart(r#"content:!".png"; isdataat:!1,relative;"#, "/a.png.exe", "/a.exe.png");
}

#[test]
fn base64_is_decoded_as_far_as_it_goes() {
    let options =
        r#"content:"k="; base64_decode:relative; base64_data; content:"evil"; startswith;"#;
    tells_apart(options, b"k=ZXZpbA==&", b"k=ZXZp&bA==");
}

#[test]
fn transforms_apply_in_their_order() {
    tells_uris_apart(r#"to_lowercase; content:"/admin";"#, "/ADmin", "/ADmon");
    tells_uris_apart(r#"url_decode; strip_whitespace; content:"ab";"#, "/?a+b", "/?a-b");
    tells_uris_apart(
        r#"pcrexform:"=(\w+)"; xor:"01"; content:"bc"; bsize:2;"#,
        "/?q=cb",
        "/?q=cbx",
    );
    tells_uris_apart(r#"to_md5; content:"|66 66 cd 76 f9 69 56 46|";"#, "/", "/a");
}

#[test]
fn a_regex_that_runs_away_is_counted() {
    let engine =
        Engine::new(r#"alert tcp any any -> any any (content:"go"; pcre:"/^(a+)+b\d/R"; sid:1;)"#);
    let run = engine.run(&talk(&[&[b"go", &[b'a'; 50][..], b"b!"].concat()]));
    assert!(run.alerts.is_empty() && run.count("match.regex_limit") > 0);
}

#[test]
fn contents_that_backtrack_without_end_are_counted() {
    let chain = r#"content:"a"; within:200; "#.repeat(6);
    let rule = format!(
        r#"alert tcp-pkt any any -> any any (content:"a"; {chain} byte_test:1,=,0,0,relative; sid:1;)"#
    );
    let run = Engine::new(&rule).run(&talk(&[&[b'a'; 1000]]));
    assert_eq!((run.alerts.len(), run.count("match.step_limit")), (0, 1));
}

#[test]
fn a_family_of_rules_with_short_contents_fires_by_each_ones_own() {
    let rule = |sid: usize| {
        format!(
            "alert tcp any any -> any any (dsize:>1; content:\"|e0 {:02x}|\"; sid:{sid};)\n",
            sid / 2
        )
    };
    let engine = Engine::new(&(1..60).map(rule).collect::<String>());
    assert_eq!(engine.run(&talk(&[b"\xe0\x03 \xe0\x03 \x09\xe0 \xe0\x1d"])).sids(), [6, 7, 58, 59]);
}
