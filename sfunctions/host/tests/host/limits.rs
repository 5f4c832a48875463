//! How many functions there can be, and how much each can say.

use std::ops::Range;

use serde_json::{Value, json};

use crate::rig::{LIVE, Rig, datagram, entry};

#[test]
fn there_are_at_most_256_functions_in_use() {
    let rig = Rig::new(LIVE);
    let naming = |numbers: Range<u32>| {
        (0..).zip(numbers).map(|(fid, number)| {
            entry(fid, json!({}), json!({"chain": [{"function": format!("f{number}")}]}))
        })
    };
    let full = rig.build(naming(0..256), None).unwrap();
    assert_eq!(rig.host.status().len(), 256);
    let error = rig.build(naming(0..257), Some(&full)).err().unwrap();
    assert_eq!(error, "there are 256 outside functions, which is the most");

    drop(full);
    let _next = rig.build(naming(256..257), None).unwrap();
    assert_eq!(rig.status().name, "f256");
}

fn words(count: usize) -> String {
    (0..count).map(|nth| format!("c{nth}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_function_has_at_most_64_counters() {
    let (mut rig, tables) = Rig::running(json!({"tally": ""}), json!({}));
    let counts = |rig: &Rig| ["c63", "c64", "host.counts_left_out"].map(|name| rig.count(name));
    assert_eq!(rig.run(&tables, &[datagram(words(64))]).verdicts, ".");
    assert_eq!(counts(&rig), [1, 0, 0]);
    assert_eq!(rig.run(&tables, &[datagram("c63 c64")]).verdicts, ".");
    assert_eq!(counts(&rig), [2, 0, 1]);

    // All in one answer, they break the protocol.
    assert_eq!(rig.run(&tables, &[datagram(words(65))]).verdicts, "c");
    assert_eq!(rig.count("host.violations"), 1);
}

fn quoted(text: &str, details: usize) -> Value {
    let config = json!({"alert": "^a", "quote": details.to_string()});
    let (mut rig, tables) = Rig::running(config, json!({}));
    rig.run(&tables, &[datagram(text)]).alerts.remove(0)
}

#[test]
fn an_alert_keeps_its_first_16_details() {
    let first: Value = (0..16).map(|nth| (format!("d{nth}"), "a")).collect();
    for details in [16, 17] {
        assert_eq!(quoted("a", details)["pass"]["details"], first);
    }
}

#[test]
fn an_alerts_texts_are_cut_after_512_bytes_and_between_characters() {
    let start = "a".repeat(511);
    for (end, kept) in [("z", "z"), ("yz", "y"), ("é", "")] {
        let alert = quoted(&format!("{start}{end}"), 1);
        for place in ["/alert/signature", "/alert/category", "/pass/details/d0"] {
            assert_eq!(alert.pointer(place), Some(&json!(format!("{start}{kept}"))), "{place}");
        }
    }
}
