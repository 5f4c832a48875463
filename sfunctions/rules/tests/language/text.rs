//! Lines, positions, messages, and rules that share an id.

use pass_rules::{Classifications, MAX_RULE_BYTES, Position, Test, parse};

use crate::{assert_refused, load, only_problem, only_rule, rule, written};

const PIECES: [&str; 6] = [
    "alert tcp $HOME_NET any ",
    "-> any [80, 443] (",
    "msg:\"two words\"; ",
    "content:\"abc\"; ",
    "nocase; ",
    "sid:7;)",
];

#[test]
fn a_continued_rule_is_the_same_rule_in_any_layout() {
    let expected = only_rule(&PIECES.concat());
    for start in ["", "\u{feff}", "  ", "\u{feff}\t"] {
        for joint in ["\\\n", "\\\r\n", "\\\n    ", "\\ \t\r\n\t"] {
            for end in ["", "\n", "\r\n", " \\"] {
                let mut rule = only_rule(&format!("{start}{}{end}", PIECES.join(joint)));
                rule.about.at = expected.about.at;
                rule.header.addresses_at = expected.header.addresses_at;
                rule.header.ports_at = expected.header.ports_at;
                assert_eq!(rule, expected);
            }
        }
    }
}

#[test]
fn an_invisible_character_in_a_content_gets_a_notice() {
    let parsed = load(&written("tcp", "msg:\"a\u{a0}b\"; content:\"a\u{a0}b\";"));
    let notices: Vec<String> = parsed.notices.iter().map(ToString::to_string).collect();
    assert_eq!(
        notices,
        ["local.rules:1:52: this matches the invisible U+00A0, and not a plain space"]
    );
}

#[test]
fn errors_cite_the_physical_line_and_the_character_column() {
    let text =
        "# first\r\n\r\nalert tcp any any -> any any ( \\\r\n  msg:\"é\"; contnet:\"a\"; sid:9;)";
    let problem = &load(text).rejected[0];
    assert_eq!(
        problem.to_string(),
        "local.rules:4:12: unknown keyword \"contnet\" (did you mean \"content\"?)"
    );
    assert_eq!(problem.sid, Some(9));
}

#[test]
fn a_pattern_knows_where_it_starts() {
    let rule = only_rule("alert tcp any any -> any any (\\\n pcre:\"/a/\"; sid:1;)");
    let Test::Pcre { regex, .. } = &rule.parts[0].tests[0] else { panic!() };
    assert_eq!(regex.at, Position { line: 2, column: 9 });
}

#[test]
fn a_comment_may_stand_between_options_but_not_inside_a_string() {
    let text = "alert tcp any any -> any any (\\\n# depth:9; \\\ncontent:\"a\\\n#b\"; sid:1;)";
    assert_eq!(only_rule(text).parts, rule("content:\"a#b\";").parts);
}

#[test]
fn a_comment_does_not_continue_into_the_next_rule() {
    only_rule(&format!("  # C:\\\n{}", written("tcp", "")));
}

#[test]
fn typographic_quotes_are_refused_with_the_fix_but_are_fine_inside_a_msg() {
    assert_eq!(
        only_problem(&written("tcp", "content:“abc”;")),
        "local.rules:1:39: “ (U+201C) is a typographic quote: write the ASCII \""
    );
    assert_refused("tcp", "msg:\"abc”;", "1:39: ” (U+201D)");
    assert_eq!(rule("msg:\"the “best” rule\";").about.msg, "the “best” rule");
}

#[test]
fn a_malformed_rule_is_told_what_it_lacks() {
    for (text, reason) in [
        ("alert tcp any any -> any any (sid:1)", "1:31: the last option lacks its \";\""),
        ("alert tcp any any -> any any (sid:1;", "lacks its \")\""),
        ("alert tcp any any -> any any (sid:1;) # note", "unexpected \"# note\""),
        ("alert tcp any any -> any any (rev:1;)", "has no sid"),
        ("alert tcp any any -> any any", "options in parentheses"),
        ("alert tcp any any -> any (sid:1;)", "lacks its destination port"),
        ("alert tcp any any <- any any (sid:1;)", "1:19: expected \"->\""),
        ("alert tcp any 70000 -> any any (sid:1;)", "1:15: \"70000\" is not a port"),
        ("alret tcp any any -> any any (sid:1;)", "did you mean \"alert\"?"),
        ("alert htpp any any -> any any (sid:1;)", "did you mean \"http\"?"),
        ("alert http any any -> any any (http.uri; content:\"a;b\"; sid:1;)", "closing quote"),
    ] {
        let problem = only_problem(text);
        assert!(problem.contains(reason), "{text} gave {problem}");
    }
}

#[test]
fn messages_hold_no_control_characters() {
    let parsed =
        parse(&[("a\nb", &written("tcp", "\x1b[2J\u{202e};"))], &Classifications::standard());
    assert_eq!(parsed.rejected[0].to_string(), r#"a\nb:1:31: unknown keyword "\u{1b}[2J\u{202e}""#);
}

#[test]
fn an_overlong_rule_is_refused() {
    assert_refused("tcp", &"content:\"a\"; ".repeat(MAX_RULE_BYTES / 10), "longer than 65536");
}

#[test]
fn equal_copies_merge_wherever_they_stand() {
    let parsed =
        load(&[written("tcp", "pcre:\"/a/\";"), written("tcp", "  pcre: \"/a/\";")].join("\n"));
    assert_eq!((parsed.rules.len(), parsed.rejected, parsed.notices), (1, vec![], vec![]));
}

#[test]
fn the_higher_rev_wins_in_either_order() {
    for (revs, notice) in [
        (["rev:1;", "rev:2;"], "local.rules:1:1: sid 1 rev 1 gives way to rev 2 at local.rules:2"),
        (["rev:2;", "rev:1;"], "local.rules:2:1: sid 1 rev 1 gives way to rev 2 at local.rules:1"),
    ] {
        let parsed = load(&revs.map(|rev| written("tcp", rev)).join("\n"));
        assert_eq!((parsed.rules.len(), parsed.rules[0].about.rev), (1, 2));
        assert_eq!(parsed.notices[0].to_string(), notice);
    }
}

#[test]
fn a_true_conflict_names_both_lines() {
    let files = [("a.rules", &*written("tcp", "")), ("b.rules", &*written("udp", ""))];
    let parsed = parse(&files, &Classifications::standard());
    assert_eq!(&*parsed.rules[0].about.file, "a.rules");
    let problem = parsed.rejected[0].to_string();
    assert!(problem.starts_with("b.rules:1:1: ") && problem.contains("at a.rules:1"), "{problem}");
}

#[test]
fn one_sid_in_two_gids_is_two_rules() {
    assert_eq!(load(&[written("tcp", ""), written("tcp", "gid:2;")].join("\n")).rules.len(), 2);
}

#[test]
fn each_dialect_gets_its_own_result() {
    let parsed = load(
        r#"alert tcp any any -> any 80 (content:"/a"; http_uri; fast_pattern:only; sid:1;)
           alert tcp any any -> any 80 (content:"/a", depth 4, nocase; sid:2;)
           alert http any any -> any any (http.uri; content:"/a"; sid:3;)
           alert udp any any -> any 5060 (cvs:invalid-entry; sid:4;)
           alert http (content:"a"; sid:5;)"#,
    );
    assert_eq!(parsed.rules.iter().map(|rule| rule.about.sid).collect::<Vec<_>>(), [1, 2, 3, 5]);
    let reasons = [(4, "\"cvs\" is not supported")];
    assert_eq!(parsed.rejected.len(), reasons.len());
    for (problem, (sid, reason)) in parsed.rejected.iter().zip(reasons) {
        assert!(problem.sid == Some(sid) && problem.message.contains(reason), "{problem}");
    }
}

#[test]
fn one_bad_rule_does_not_stop_the_rest() {
    let line = |sid| {
        let test = if sid == 500 { "lua:check.lua" } else { "content:\"a\"" };
        format!("alert tcp any any -> any any ({test}; sid:{sid};)\n")
    };
    let parsed = load(&(1..=1000).map(line).collect::<String>());
    assert_eq!((parsed.rules.len(), parsed.rejected.len()), (999, 1));
    assert!(parsed.rejected[0].to_string().starts_with("local.rules:500:31: the keyword \"lua\""));
}

#[test]
fn a_category_is_the_stem_unless_the_set_is_one_merged_file() {
    let text = written("tcp", "msg:\"ET WEB_SERVER Shell\";");
    let category =
        |files: &[_]| parse(files, &Classifications::standard()).rules.remove(0).about.category;
    assert_eq!(
        &*category(&[("rules/emerging-exploit.rules.gz", &*text), ("b.rules", "")]),
        "exploit"
    );
    assert_eq!(&*category(&[("all.rules", &*text)]), "web_server");
    let merged: String = (2..12)
        .map(|n| format!("alert ip any any -> any any (msg:\"ET C{n} x\"; sid:{n};)\n"))
        .collect();
    assert_eq!(&*category(&[("suricata.rules", &*merged), ("local.rules", "")]), "c2");
    assert_eq!(&*category(&[("c7.rules", &*merged), ("local.rules", "")]), "c7");
    assert_eq!(&*rule("msg:\"My own\";").about.category, "local");
}
