//! The `outputs` of a suricata.yaml, as the settings that say the same.

use pass_ids::Kinds;
use pass_rules::unknown;

use crate::warn;
use crate::yaml::Entry;

pub const TYPES: &str = "outputs.eve-log.types";
/// The outputs that PASS has, each with its one file.
const FILES: [(&str, &str); 4] =
    [("eve-log", "eve.json"), ("fast", "fast.log"), ("file-store", ""), ("syslog", "")];
/// The members of this list become one entry.
const HASHES: &str = "outputs.eve-log.types.files.force-hash";

/// A list such as `flow,dns`, or `all`.
pub fn kinds(value: &str) -> Result<Kinds, String> {
    let mut kinds = Kinds::default();
    for word in value.split([',', '[', ']', ' ']).filter(|word| !word.is_empty()) {
        if word == "all" {
            kinds = Kinds::all();
        } else if !kinds.add(event_type(word)) {
            return Err(unknown("type", word, Kinds::all().names()));
        }
    }
    Ok(kinds)
}

/// Suricata's configuration has its own name for one kind of record.
fn event_type(name: &str) -> &str {
    if name == "files" { "fileinfo" } else { name }
}

/// The entries of the outputs and types that are enabled. All types become one [`TYPES`] entry.
pub fn enabled(entries: &[Entry], is_yes: impl Fn(&str) -> bool) -> Vec<Entry> {
    let is_off = |entries: &[Entry], prefix: &str| {
        entries.iter().any(|it| it.key == format!("{prefix}.enabled") && !is_yes(&it.value))
    };
    let (mut kept, mut types, mut lacking) = (Vec::new(), Vec::new(), Vec::new());
    let is_same_output = |a: &Entry, b: &Entry| {
        a.member == b.member && part_after("outputs.", &a.key) == part_after("outputs.", &b.key)
    };
    for output in entries.chunk_by(is_same_output) {
        let Some(name) = part_after("outputs.", &output[0].key) else { continue };
        let switch = format!("outputs.{name}.enabled");
        if !output.iter().any(|entry| entry.key == switch && is_yes(&entry.value)) {
            continue;
        }
        let Some((_, file)) = FILES.iter().find(|(known, _)| *known == name) else {
            // There is also a type of that name, which is written.
            lacking.push(if name == "stats" { "stats.log" } else { name });
            continue;
        };
        kept.extend(eve_to_syslog(output));
        for entry @ Entry { key, value, place, .. } in output {
            let listed = (key == TYPES).then_some(&**value);
            let kind = listed.or_else(|| part_after(TYPES, key));
            match kind.filter(|kind| !kind.is_empty()) {
                Some(kind) if is_off(output, &format!("{TYPES}.{kind}")) => continue,
                Some("stats") if is_off(entries, "stats") => continue,
                Some(kind) if Kinds::default().add(event_type(kind)) => types.push(kind),
                Some(kind) => lacking.push(kind),
                None if is_to_syslog(entry) => {}
                None if key.ends_with(".filename") && value != file
                    || key.ends_with(".filetype") && value != "regular" =>
                {
                    warn(format_args!(
                        "{place}: {key} has no effect: it is always the file {file}"
                    ));
                }
                None => {}
            }
            kept.extend((key != TYPES).then(|| entry.clone()));
        }
    }
    lacking.dedup();
    if !lacking.is_empty() {
        warn(format_args!("these outputs and types are not written: {}", lacking.join(", ")));
    }
    let hashes: Vec<_> = kept.extract_if(.., |entry| entry.key == HASHES).collect();
    let value = hashes.iter().map(|entry| &*entry.value).collect::<Vec<_>>().join(",");
    kept.extend(hashes.into_iter().next().map(|first| Entry { value, ..first }));
    kept.push(Entry { key: TYPES.into(), value: types.join(","), ..Entry::default() });
    kept
}

fn is_to_syslog(entry: &Entry) -> bool {
    entry.key == "outputs.eve-log.filetype" && entry.value == "syslog"
}

/// An `eve-log` whose `filetype` is syslog, as the `syslog` output that sends its alerts.
fn eve_to_syslog(output: &[Entry]) -> Vec<Entry> {
    let Some(filetype) = output.iter().find(|entry| is_to_syslog(entry)) else { return Vec::new() };
    let setting = |name: &str, value: &str, source: &Entry| Entry {
        key: format!("outputs.syslog.{name}"),
        value: value.into(),
        ..source.clone()
    };
    let given = output.iter().filter_map(|entry| {
        let name = entry.key.strip_prefix("outputs.eve-log.")?;
        ["identity", "facility", "level"]
            .contains(&name)
            .then(|| setting(name, &entry.value, entry))
    });
    given.chain([setting("enabled", "yes", filetype), setting("format", "eve", filetype)]).collect()
}

/// The part of a dotted key that follows `prefix`.
fn part_after<'a>(prefix: &str, key: &'a str) -> Option<&'a str> {
    key.strip_prefix(prefix)?.trim_start_matches('.').split('.').next()
}
