//! Writes `docs/keywords.md` from the tables, and checks that the copy there is current.

use std::collections::HashSet;

use pass_app::{Field, Protocol};

use super::{BY_NAME, FAMILIES, Keyword, events, snort, unsupported};
use crate::header::{ACTIONS, CARRIERS};
use crate::{MAX_FILE_BYTES, MAX_NESTING, MAX_REGISTERS, MAX_RULE_BYTES};

/// The prose round the tables.
const TEMPLATE: &str = include_str!("manual.md");

fn code_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn row(cells: &[&str]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}

fn family(heading: &str, keywords: &[Keyword]) -> String {
    let has_values = keywords.iter().any(|keyword| !keyword.syntax.is_empty());
    let row = |name: &str, value: &str, help: &str| {
        if has_values { row(&[name, value, help]) } else { row(&[name, help]) }
    };
    let mut text = format!("### {heading}\n\n");
    text += &row("keyword", "value", "meaning");
    text += &row("---", "---", "---");
    for Keyword { names, syntax, help, .. } in keywords {
        let syntax = code_list(Some(*syntax).filter(|syntax| !syntax.is_empty()));
        text += &row(&code_list(names.iter().copied()), &syntax, help);
    }
    text
}

/// A row for each protocol that has any of its own.
fn by_protocol(name_of: fn(Field) -> Option<&'static str>) -> String {
    let rows = Protocol::ALL.into_iter().filter_map(|protocol| {
        let own = events::named(protocol.into(), name_of).filter(|it| it.1 != Field::Stream);
        let names = code_list(own.map(|(name, _)| name));
        (!names.is_empty()).then(|| row(&[&code_list([protocol.name()]), &names]))
    });
    rows.collect()
}

fn packet_events(prefix: &str) -> String {
    let all: Vec<_> = events::packet_events().map(|(name, _)| name).collect();
    let own = all.iter().filter(|name| name.starts_with(prefix));
    code_list(own.map(|name| name.split_once('.').map_or(&name[..], |(_, rest)| rest)))
}

fn manual() -> String {
    let families: Vec<_> = FAMILIES.iter().map(|(heading, all)| family(heading, all)).collect();
    let snort: Vec<_> =
        snort::FAMILIES.iter().map(|(heading, all, _)| family(heading, all)).collect();
    let shared = |index: usize| code_list(snort::SHARED[index].0.split(' '));
    let missing = unsupported::KEYWORDS.iter();
    let missing = missing.map(|(reason, names)| row(&[&code_list(names.split(' ')), reason]));
    let values = [
        ("{actions}", code_list(ACTIONS.iter().map(|entry| entry.0))),
        ("{carriers}", code_list(CARRIERS.iter().map(|entry| entry.0))),
        ("{applications}", code_list(Protocol::ALL.map(Protocol::name))),
        ("{keywords}\n", families.join("\n")),
        ("{snort keywords}\n", snort.join("\n")),
        ("{shared with both}", shared(0)),
        ("{shared with snort 2}", shared(1)),
        ("{missing actions}", code_list(unsupported::ACTIONS.iter().copied())),
        ("{decoder events}", packet_events("decoder.")),
        ("{stream events}", packet_events("stream.")),
        ("{detection events}", packet_events("applayer_")),
        ("{application events}\n", by_protocol(events::event_name)),
        ("{frames}\n", by_protocol(events::frame_name)),
        ("{missing keywords}\n", missing.collect()),
        ("{missing protocols}", code_list(unsupported::PROTOCOLS.iter().copied())),
        ("{file MiB}", (MAX_FILE_BYTES >> 20).to_string()),
        ("{rule KiB}", (MAX_RULE_BYTES >> 10).to_string()),
        ("{nesting}", MAX_NESTING.to_string()),
        ("{registers}", MAX_REGISTERS.to_string()),
    ];
    let page =
        values.iter().fold(TEMPLATE.to_owned(), |page, (hole, text)| page.replace(hole, text));
    format!("<!-- Generated from sfunctions/rules/src/keywords/ by: {UPDATE} -->\n\n{page}")
}

const UPDATE: &str = "UPDATE_DOCS=1 cargo test -p pass-rules manual";

#[test]
fn the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/keywords.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, manual()).unwrap();
    }
    let current = std::fs::read_to_string(path).is_ok_and(|page| page == manual());
    assert!(current, "docs/keywords.md is stale: run `{UPDATE}`");
}

#[test]
fn each_name_is_listed_once_and_in_lower_case() {
    let mut seen = HashSet::new();
    for name in FAMILIES.iter().flat_map(|(_, all)| *all).flat_map(|keyword| keyword.names) {
        assert!(seen.insert(name), "{name} is listed twice");
        assert_eq!(*name, name.to_ascii_lowercase());
        assert_eq!(unsupported::reason(name), None, "{name} is also listed as unsupported");
    }
}

#[test]
fn what_snort_shares_is_a_keyword_or_refused_with_a_reason() {
    for name in snort::SHARED.iter().flat_map(|(names, _)| names.split(' ')) {
        assert!(BY_NAME.contains_key(name) || unsupported::reason(name).is_some(), "{name}");
    }
}
