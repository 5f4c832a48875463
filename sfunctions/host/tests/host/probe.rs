//! A function that does what its config says: `drop` and `alert` on a regex, `crash` on a word,
//! `refuse` with a message, `echo` each job as an alert, `tally` its words as counters, and
//! `quote` it in every text of an alert with that many details.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{env, process};

use pass_sdk::{Action, Alert, Config, Direction, Fid, Finding, Findings, Function, Job, Kind};
use pass_sdk::{Pattern, Patterns, PayloadHalf, Wants};

static ADDED: AtomicU32 = AtomicU32::new(0);
static UPDATED: AtomicU32 = AtomicU32::new(0);
static DELETED: AtomicU32 = AtomicU32::new(0);
static SLOTS: AtomicU32 = AtomicU32::new(0);

/// `kinds` names those that it wants, such as "Stream Body".
pub fn command(kinds: &str) -> Vec<OsString> {
    let words = ["env".into(), format!("PROBE={kinds}").into(), env::current_exe().unwrap().into()];
    words.into_iter().chain(["--exact".into(), "probe::serves_when_asked".into()]).collect()
}

#[test]
fn serves_when_asked() {
    match env::var("PROBE") {
        Ok(kinds) => {
            let failed = pass_sdk::serve(&Probe(kinds)) != process::ExitCode::SUCCESS;
            process::exit(failed.into());
        }
        Err(_) => {
            let command = command("Stream");
            let alone =
                process::Command::new(&command[0]).args(&command[1..]).arg("--nocapture").output();
            let alone = alone.unwrap();
            assert_eq!(alone.status.code(), Some(1));
            assert!(
                String::from_utf8_lossy(&alone.stderr).contains("PASS_FUNCTION_SOCKET is not set")
            );
        }
    }
}

struct Probe(String);

struct Rule {
    config: Config,
    patterns: Vec<(Patterns, Action)>,
}

/// How many findings its flow has had.
struct Slot(u32);

impl Default for Slot {
    fn default() -> Self {
        SLOTS.fetch_add(1, SeqCst);
        Self(0)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        SLOTS.fetch_sub(1, SeqCst);
    }
}

fn rule(config: &Config, counter: &AtomicU32) -> Result<Rule, String> {
    config.get("refuse").map_or(Ok(()), Err)?;
    let mut patterns = Vec::new();
    for (key, action) in [("drop", Action::Drop), ("alert", Action::Alert)] {
        if let Some(regex) = config.get(key) {
            patterns.push((Patterns::new([Pattern::regex(regex)])?, action));
        }
    }
    counter.fetch_add(1, SeqCst);
    Ok(Rule { config: config.clone(), patterns })
}

impl Function for Probe {
    type Config = Config;
    type Rule = Rule;

    fn add_rule(&self, _: Fid, config: &Config) -> Result<Rule, String> {
        rule(config, &ADDED)
    }

    fn update_rule(&self, _: Fid, config: &Config, _: &Rule) -> Result<Rule, String> {
        rule(config, &UPDATED)
    }

    fn delete_rule(&self, _: Fid, _: Rule) {
        DELETED.fetch_add(1, SeqCst);
    }
}

impl PayloadHalf for Probe {
    type Detail = u32;
    type Slot = Slot;

    fn wants(&self) -> Wants {
        let mut kinds = vec![Kind::Stream, Kind::Datagram, Kind::Message, Kind::Body];
        kinds.retain(|kind| self.0.contains(&format!("{kind:?}")));
        let wants =
            Wants::new().jobs(Direction::ToServer, &kinds).jobs(Direction::ToClient, &kinds);
        wants.fields(&["http.uri", "http.host", "http.stat_code", "dns.query"])
    }

    fn packet(&self, rule: &Rule, job: &Job, findings: &mut Findings<u32>) {
        if rule.config.get("crash").is_some_and(|word| job.bytes().ends_with(word.as_bytes())) {
            process::exit(9);
        }
        if rule.config.get("echo").is_some() {
            findings.add(job.bytes().len(), Action::Alert, 0);
        }
        for (patterns, action) in &rule.patterns {
            patterns.find(job).iter().for_each(|found| findings.add(found.end, *action, 0));
        }
        if rule.config.get("tally").is_some() {
            let words = str::from_utf8(job.bytes()).unwrap().split(' ');
            return words.for_each(|word| findings.count(word.to_owned(), 1));
        }
        findings.count("looks", 1);
    }

    fn commit(&self, _: &Rule, _: &Job, finding: &mut Finding<u32>, slot: &mut Slot) {
        slot.0 += 1;
        finding.detail = slot.0;
    }

    fn log(&self, rule: &Rule, job: &Job, finding: &Finding<u32>) -> Alert {
        if let Some(details) = rule.config.get("quote") {
            let text = str::from_utf8(job.bytes()).unwrap();
            let names = (0..details.parse::<u32>().unwrap()).map(|nth| format!("d{nth}"));
            let alert = Alert::new(7, text).category(text);
            return names.fold(alert, |alert, name| alert.detail(&name, text));
        }
        let alert = Alert::new(7, "probe").detail("nth", finding.detail.to_string());
        if rule.config.get("echo").is_none() {
            return alert;
        }
        let (window, new) = job.bytes().split_at(job.fresh());
        let mut shown =
            format!("{:?} {}|{}", job.kind(), window.escape_ascii(), new.escape_ascii());
        shown.extend(job.is_closed().then_some("$"));
        for field in job.fields() {
            let mark = if field.is_fresh { "+" } else { "" };
            shown += &format!(" {mark}{}={}", field.name, field.value.escape_ascii());
        }
        let [added, updated, deleted, slots] =
            [&ADDED, &UPDATED, &DELETED, &SLOTS].map(|counter| counter.load(SeqCst));
        let (direction, tenant) = (job.direction(), job.tenant().id);
        let details = BTreeMap::from([
            ("job", shown),
            (
                "from",
                format!("{} {direction:?} {} tenant {tenant}", job.source(), job.destination()),
            ),
            ("rules", format!("{added} added, {updated} updated, {deleted} deleted")),
            ("slots", slots.to_string()),
        ]);
        details.into_iter().fold(alert, |alert, (name, value)| alert.detail(name, value))
    }
}
