//! `classification.config` and `threshold.config`.

use pass_rules::*;

use crate::{load, rule, written};

#[test]
fn a_class_gives_the_severity_unless_a_priority_does() {
    let about = rule("classtype:Trojan-Activity; classtype:misc-activity;").about;
    assert_eq!((&*about.class, about.severity), ("A Network Trojan was detected", 1));
    assert_eq!(rule("priority:4; classtype:trojan-activity;").about.severity, 4);
}

#[test]
fn an_unknown_class_is_a_notice() {
    let parsed = load(&written("tcp", "classtype:trojan-activty;"));
    assert_eq!(parsed.rules[0].about.severity, 3);
    assert!(parsed.notices[0].message.contains("did you mean \"trojan-activity\"?"));
}

#[test]
fn a_classification_file_applies_whole_or_not_at_all() {
    let severity = |classes: &_| {
        parse(&[("a", &written("tcp", "classtype:unknown;"))], classes).rules[0].about.severity
    };
    let mut classes = Classifications::standard();
    let good = "# ours\nconfig classification: unknown, Odd, even so, 1\n";
    let problem =
        classes.extend("c.config", &format!("{good}config classification: a,b")).unwrap_err();
    assert!(problem.to_string().starts_with("c.config:3:1: expected"));
    assert_eq!(severity(&classes), 3);
    classes.extend("c.config", good).unwrap();
    assert_eq!(severity(&classes), 1);
}

#[test]
fn a_threshold_file_holds_thresholds_and_suppressions() {
    let text = "event_filter gen_id 1, sig_id 7, type both, \\\n track by_dst, count 3, seconds 60\n\
                suppress gen_id 0, sig_id 0 # all\n\
                suppress gen_id 1, sig_id 8, track by_either, ip [10.0.0.1, $HOME_NET]";
    let config = ThresholdConfig::parse("threshold.config", text).unwrap();
    let (kind, track) = (ThresholdKind::Both, ThresholdTrack::Destination);
    let threshold = Threshold { kind, track, count: 3, seconds: 60 };
    assert_eq!(config.thresholds, [ThresholdEntry { gid: 1, sid: 7, threshold }]);
    let at = Position { line: 3, column: 1 };
    assert_eq!(config.suppressions[0], Suppression { gid: 0, sid: 0, only: None, at });
    let (track, hosts) = config.suppressions[1].only.as_ref().unwrap();
    assert!(*track == SuppressTrack::Either && hosts.has_variables());
}

#[test]
fn a_bad_threshold_line_is_named() {
    for (line, reason) in [
        ("rate_filter gen_id 1, sig_id 1, track by_src", "rate_filter is not supported"),
        ("suppress sig_id 1", "expected gen_id"),
        ("suppress gen_id 1, sig_id 1, track by_src", "ip ADDRESSES"),
        ("threshold gen_id 1, sig_id 1, type limit", "track is missing"),
    ] {
        let problem = ThresholdConfig::parse("t", &format!("\n{line}")).unwrap_err().to_string();
        assert!(problem.starts_with("t:2:1: ") && problem.contains(reason), "{problem}");
    }
}
