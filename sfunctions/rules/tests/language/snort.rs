//! Snort's dialects, each rule beside the Suricata rule that means the same.

use pass_app::Protocol;
use pass_rules::{Action, Expr, Rule};

use crate::{assert_refused, load, only_problem, only_rule, rule, written};

#[track_caller]
fn declared(dialect: &str, options: &str) -> Rule {
    only_rule(&format!("# dialect: {dialect}\n{}", written("tcp", options)))
}

/// All that decides a match, less the places of regexes.
fn meaning(rule: &Rule) -> String {
    let Rule { parts, checks, gates, effects, flow, .. } = rule;
    let text = format!("{parts:?} {checks:?} {gates:?} {effects:?} {flow:?}");
    let pieces = text.split("Position {").map(|piece| piece.split_once('}').map(|both| both.1));
    text.split("Position {").take(1).chain(pieces.skip(1).flatten()).collect()
}

#[test]
fn snort_3_rules_need_no_declaration() {
    for (snort, suricata) in [
        (
            r#"content:"a,b", offset 1,depth 4, nocase;"#,
            r#"content:"a,b"; offset:1; depth:4; nocase;"#,
        ),
        (r#"content:"a;b";"#, r#"content:"a\;b";"#),
        (
            r#"http_uri; content:"a"; pkt_data; content:"b";"#,
            r#"content:"a"; http_uri; content:"b";"#,
        ),
        (
            r#"content:"a"; http_uri; content:"b"; rem:"c";"#,
            r#"content:"a"; http.uri; content:"b";"#,
        ),
        (r#"http_header:with_body; content:!"a";"#, r#"http.header.raw; content:!"a";"#),
        (r#"http_raw_uri; bufferlen:3<=>9;"#, "urilen:2<>10,raw;"),
        (r#"raw_data; regex:"/a.b/i", dotall;"#, r#"pcre:"/a.b/is";"#),
        (r#"content:"a", nocase; isdataat:!0,relative;"#, r#"content:"a"; nocase; endswith;"#),
        (
            "dce_iface:uuid 367abb81-9844-35f1-ad32-98f038001003, any_frag;",
            "dcerpc.iface:367abb81-9844-35f1-ad32-98f038001003;",
        ),
        ("dsize:0<=>9;", "dsize:<10;"),
        ("stream_size:>6,to_client;", "stream_size:server,>,6;"),
        (
            r#"http_uri; content:"a"; http_method; content:"b"; http_uri; content:"c", within 4;"#,
            r#"http.uri; content:"a"; content:"c"; depth:4; http.method; content:"b";"#,
        ),
    ] {
        assert_eq!(meaning(&rule(snort)), meaning(&rule(suricata)), "{snort}");
    }
}

#[test]
fn a_declared_snort_2_rule_has_snorts_meaning_and_an_undeclared_one_suricatas() {
    for (snort, suricata) in [
        (r#"content:"a"; fast_pattern:only;"#, r#"content:"a"; nocase; fast_pattern;"#),
        ("urilen:3<>9;", "urilen:2<>10,raw;"),
        ("dsize:3<>9;", "dsize:2<>10;"),
        ("ttl:3-5;", "ttl:2-6;"),
        (
            r#"content:"a"; http_header; pcre:"/b/H";"#,
            r#"http.header.raw; content:"a"; pcre:"/b/";"#,
        ),
        ("flowbits:set,a&b,group;", "flowbits:set,a; flowbits:set,b;"),
        ("flowbits:isset,a&b;", "flowbits:isset,a; flowbits:isset,b;"),
    ] {
        assert_eq!(meaning(&declared("snort2", snort)), meaning(&rule(suricata)), "{snort}");
        assert_eq!(meaning(&rule(snort)), meaning(&declared("suricata", snort)), "{snort}");
        assert_ne!(meaning(&rule(snort)), meaning(&rule(suricata)), "{snort}");
    }
}

#[test]
fn in_snort_2_a_modifier_beats_the_sticky_buffer_for_one_test() {
    assert_eq!(
        meaning(&rule(r#"file_data; content:"a"; content:"b"; http_cookie; nocase; content:"c";"#)),
        meaning(&rule(r#"file.data; content:"a"; content:"c"; http.cookie; content:"b"; nocase;"#)),
    );
}

const IN_DOUBT: &str = r#"content:"a"; http_uri; content:"b";"#;

#[test]
fn a_rule_with_two_meanings_gets_a_notice_in_a_file_with_snort_rules() {
    let doubtful = written("tcp", IN_DOUBT);
    assert_eq!(load(&doubtful).notices, []);
    let file = format!("{doubtful}\nalert http (content:\"c\"; sid:2;)");
    let parsed = load(&file);
    assert_eq!(parsed.rules[0].parts, rule(IN_DOUBT).parts);
    let [notice] = &parsed.notices[..] else { panic!("{:?}", parsed.notices) };
    assert!(notice.to_string().starts_with("local.rules:1:1: the file has Snort 3"), "{notice}");

    let parsed = load(&format!("# dialect: snort3\n{file}"));
    assert_eq!(parsed.rules[0].parts, rule(r#"content:"a"; http.uri; content:"b";"#).parts);
    assert_eq!(parsed.notices, []);

    let labelled = load(&written("tcp", "urilen:4; metadata:service http;"));
    assert!(labelled.notices[0].message.contains("\"# dialect: snort2\""));
}

#[test]
fn a_rule_that_the_two_snorts_read_differently_is_refused() {
    let options = format!("file_data; {IN_DOUBT}");
    assert_refused("tcp", &options, "Snort 2 and Snort 3 read this rule differently");
    assert_ne!(declared("snort2", &options).parts, declared("snort3", &options).parts);
}

#[test]
fn a_declaration_holds_until_the_next() {
    let parsed = load(
        "# dialect: snort2\nalert http (sid:1;)\n#dialect: auto\nalert http (sid:2;)\n# dialect: zeek",
    );
    assert_eq!((parsed.rejected[0].sid, parsed.rules[0].about.sid), (Some(1), 2));
    assert!(parsed.notices[0].to_string().starts_with("local.rules:5:1: dialect: expected one of"));
}

#[test]
fn an_error_comes_from_the_dialect_that_reads_furthest() {
    for (options, reason) in [
        (r#"http_uri; content:"a", dept 4;"#, "unknown modifier \"dept 4\""),
        (r#"content:"a", nocase; nocase;"#, "is Suricata's, but the rule is Snort 3's"),
        (r#"http.uri; content:"a", nocase;"#, "only a Snort 3 rule has modifiers"),
        (r#"http_uri; pcre:"/a/U";"#, "Snort 3 has no flag \"U\""),
        (r#"http_uri:pth; content:"a";"#, "expected one of scheme"),
        (r#"http_uri; content:"a"; vba_data;"#, "\"vba_data\" is not supported"),
    ] {
        assert_refused("tcp", options, reason);
    }
}

#[test]
fn a_header_may_name_only_a_service_or_a_file() {
    let rule = only_rule(r#"block ssl (content:"a"; sid:1;)"#);
    assert_eq!((rule.action, rule.header.app), (Action::Drop, Some(Protocol::Tls.into())));
    assert_eq!(rule.header.ports, [Expr::Any, Expr::Any]);
    let file = only_rule(r#"alert file (file_data; content:"a"; sid:1;)"#);
    assert_eq!(file.parts, crate::rule(r#"file.data; content:"a";"#).parts);
    assert!(only_problem(r#"alert file (content:"a"; sid:1;)"#).contains("needs file_data"));
    assert!(only_problem("log tcp (sid:1;)").contains("the action \"log\" is not supported"));
}

#[test]
fn a_snort_3_rule_spans_lines_and_holds_comments() {
    let text = "alert tcp any any -> any any\n(\n  # why (\n  content:\"a\", # no\n)";
    assert_eq!(load(text).rules, []);
    let text = "alert http\n(\n  http_uri; # the path (or so)\n  /* a; */ content:\"a\",\n  nocase;\n  sid:1;\n)";
    assert_eq!(only_rule(text).parts, rule(r#"http.uri; content:"a"; nocase;"#).parts);
    assert!(only_problem(&text.replace("sid:1", "sdi:1")).starts_with("local.rules:6:3: "));
}

#[test]
fn forgotten_backslashes_neither_change_a_rule_nor_swallow_the_next() {
    let spread = |options| format!("alert tcp any any -> any any (\n{options}\nsid:1;)");
    assert!(only_problem(&spread(IN_DOUBT)).contains("read this rule differently"));
    assert!(only_problem(&spread("content:\"a\"; nocase;")).contains("end each line"));
    let parsed = load("alert tcp (sid:1;\nrev:1;\nalert tcp (sid:2;)");
    assert_eq!((parsed.rejected.len(), parsed.rules[0].about.sid), (2, 2));
}

#[test]
fn block_comments_hide_rules_only_in_a_declared_file() {
    let text = "#begin\nalert tcp (sid:1;)\n#end\n/*\nalert tcp (sid:2;)\n*/\nalert tcp (sid:3;)";
    let parsed = load(&format!("# dialect: snort3\n{text}"));
    assert_eq!((parsed.rules.len(), parsed.rejected, parsed.notices), (1, vec![], vec![]));
    let parsed = load(text);
    assert_eq!((parsed.rules.len(), parsed.rejected.len(), parsed.notices.len()), (3, 2, 1));
}

#[test]
fn one_rule_in_two_dialects_is_loaded_once() {
    let both = [r#"content:"a"; nocase;"#, r#"content:"a", nocase; service:http;"#];
    let parsed = load(&both.map(|options| written("tcp", options)).join("\n"));
    assert_eq!((parsed.rules.len(), parsed.rejected), (1, vec![]));
    assert!(parsed.notices[0].message.contains("already read as Suricata's"));
}
