//! Whatever a rule is turned into, it gets one result, at a place inside the file.

use fastrand::Rng;
use pass_rules::{Classifications, Position, ThresholdConfig, Variables, parse};

const HEADERS: &[&str] = &[
    "alert tcp any any -> any any",
    "alert ip [10.0.0.0/8, !10.1.0.0/255.255.0.0, ::1] [1:9,!5] <> $EXTERNAL_NET $HTTP_PORTS",
    "drop http 10.0.0.1-10.0.0.9 :1023 -> any 1024:",
];

const OPTIONS: &str = r#"msg:"a\;é"; classtype:unknown; priority:2; metadata:a b; reference:url,a; rev:2;
    content:"ab|0d 0a|"; content:"cd"; content:"ef"; content:!"g"; uricontent:"h"; nocase; offset:1;
    depth:9; distance:-1; within:n; startswith; endswith; fast_pattern:1,1; rawbytes; bsize:1<>9;
    isdataat:!1,relative; pcre:"/(a)/iR"; pcre:"/b/U, flow:x"; pcrexform:"(a)"; xor:"0a"; dotprefix;
    byte_extract:1,0,n,relative; byte_test:2,!&,0x80,n,little; byte_jump:4,-1,string,hex,align;
    byte_math:bytes 1,offset 0,oper +,rvalue n,result m; base64_decode:bytes 4,relative; base64_data;
    http.uri; file.data; pkt_data; http_uri; http_server_body; urilen:>3,raw; tcp.hdr; tls.random_time;
    ssl_version:sslv2,tls1.2; tls.subject:!"a"; ssh.protoversion:2_compat; dsize:<9; flags:S+,12;
    fragoffset:>1; tos:!x8; l3_proto:ipv4; flow:established,to_server; stream_size:both,>,1;
    flowbits:isset,a|b; flowint:a,+,1; xbits:set,a,track ip_src,expire 9; requires:version >= 7 < 8;
    threshold:type both,track by_src,count 2,seconds 9; app-layer-protocol:!tls; tag:host"#;

const SPLINTERS: &[&str] = &[
    "\"",
    ";",
    ":",
    ",",
    "\\",
    "|",
    "!",
    "[",
    "]",
    "(",
    ")",
    "/",
    "$",
    "-",
    " ",
    "0",
    "<>",
    "“",
    "é",
    "\0",
    "\u{a0}",
    "\u{10ffe9}",
    "65535",
    "18446744073709551615",
];

fn damage(rng: &mut Rng, text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(..3) {
        // The first letter stays, so that the line remains a rule.
        let start = rng.usize(1..=characters.len());
        let end = characters.len().min(start + [0, 0, 1, 5, 200][rng.usize(..5)]);
        let splinter = if rng.bool() { SPLINTERS[rng.usize(..SPLINTERS.len())] } else { "" };
        characters.splice(start..end, splinter.chars());
    }
    if rng.bool() {
        let at = rng.usize(1..=characters.len());
        characters.splice(at..at, "\\\n".chars());
    }
    characters.into_iter().collect()
}

#[track_caller]
fn assert_inside(text: &str, at: Position) {
    let line = text.split('\n').nth((at.line as usize).wrapping_sub(1));
    let inside =
        line.is_some_and(|line| (1..=line.chars().count() + 1).contains(&(at.column as usize)));
    assert!(inside, "{at:?} is outside {text:?}");
}

#[test]
fn a_damaged_rule_gets_one_result_inside_the_file() {
    let options: Vec<_> = OPTIONS.split(";\n").flat_map(|line| line.trim().split("; ")).collect();
    let (classes, variables) = (Classifications::standard(), Variables::standard());
    let mut loaded = 0;
    for seed in 0..50_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = format!("{} (", HEADERS[rng.usize(..HEADERS.len())]);
        for _ in 0..rng.usize(..8) {
            text += options[rng.usize(..options.len())];
            text += "; ";
        }
        let text = damage(rng, &(text + "sid:1;)"));
        let parsed = parse(&[("a.rules", &text)], &classes);
        let skipped =
            parsed.notices.iter().filter(|notice| notice.message.contains("skipped")).count();
        assert_eq!(parsed.rules.len() + parsed.rejected.len() + skipped, 1, "{text:?}");
        for problem in parsed.rejected.iter().chain(&parsed.notices) {
            assert_inside(&text, problem.at);
            assert!(!problem.to_string().contains(char::is_control), "{text:?}");
        }
        for rule in &parsed.rules {
            assert!(rule.parts.iter().all(|part| !part.tests.is_empty()), "{text:?}");
            rule.header.addresses.iter().for_each(|group| drop(variables.addresses(group)));
            rule.header.ports.iter().for_each(|group| drop(variables.ports(group)));
            loaded += 1;
        }
    }
    assert!(loaded > 2500, "only {loaded} rules got past the parser");
}

#[test]
fn a_damaged_configuration_line_is_refused_inside_the_file() {
    for seed in 0..5000 {
        let rng = &mut Rng::with_seed(seed);
        let text = damage(rng, "suppress gen_id 1, sig_id 2, track by_src, ip [10.0.0.0/8,!$A]");
        if let Err(problem) = ThresholdConfig::parse("a", &text) {
            assert_inside(&text, problem.at);
        }
        let text = damage(rng, "config classification: name, Some words, 2");
        if let Err(problem) = Classifications::default().extend("a", &text) {
            assert_inside(&text, problem.at);
        }
    }
}
