//! pass-waf: scores each HTTP request by the attacks in its URI, its headers and its body.

mod checks;

use std::process::ExitCode;

use checks::CHECKS;
use pass_sdk::{Action, Alert, Config, Direction, Fid, Finding, Findings, Function, Job, Kind};
use pass_sdk::{Pattern, Patterns, PayloadHalf, Wants};

/// How much of a body's window is decoded again.
const LOOK_BACK: usize = 2048;

struct Waf(Patterns);

struct Rule {
    action: Action,
    threshold: u32,
}

struct Hit {
    check: usize,
    place: String,
    text: Vec<u8>,
    score: u32,
}

/// The flow's current request, and the checks that it has met, as bits.
#[derive(Default)]
struct Request(Option<u64>, u64);

impl Function for Waf {
    type Config = Config;
    type Rule = Rule;

    fn add_rule(&self, _: Fid, config: &Config) -> Result<Rule, String> {
        config.allow_only(&["action", "threshold"])?;
        let action = match config.get("action") {
            None | Some("drop") => Action::Drop,
            Some("alert") => Action::Alert,
            Some(_) => return Err("action is drop or alert".into()),
        };
        let threshold = config.get("threshold").unwrap_or("5").parse().ok().filter(|&n| n > 0);
        Ok(Rule { action, threshold: threshold.ok_or("threshold is a number above 0")? })
    }
}

impl PayloadHalf for Waf {
    type Detail = Hit;
    type Slot = Request;

    fn wants(&self) -> Wants {
        let jobs = Wants::new().jobs(Direction::ToServer, &[Kind::Message, Kind::Body]);
        jobs.fields(&["http.uri.raw", "http.request_header"])
    }

    fn packet(&self, rule: &Rule, job: &Job, findings: &mut Findings<Hit>) {
        let from = job.fresh().saturating_sub(LOOK_BACK);
        let fields = job.fields().iter().filter(|field| field.is_fresh);
        let body = ("http.request_body", &job.bytes()[from..], job.is_closed());
        let mut met = 0u64;
        for (place, raw, is_whole) in fields.map(|f| (f.name, f.value, true)).chain([body]) {
            let (text, ends) = decode(raw, is_whole);
            for found in self.0.find_in(&text) {
                let (check, end) = (found.pattern, from + ends[found.end - 1]);
                if end >= job.fresh() && met & 1 << check == 0 {
                    met |= 1 << check;
                    let start = self.0.start_of(&text, check, found.end).unwrap_or(found.end);
                    let (place, text) = (place.into(), text[start..found.end].into());
                    findings.add(end, rule.action, Hit { check, place, text, score: 0 });
                }
            }
            findings.count("requests", u64::from(place == "http.uri.raw"));
        }
    }

    /// A check scores once in a request, and only the one that reaches the threshold acts.
    fn commit(&self, rule: &Rule, job: &Job, finding: &mut Finding<Hit>, request: &mut Request) {
        let score = |met: u64| -> u32 {
            CHECKS.iter().zip(0..).map(|(check, bit)| check.score * (met >> bit & 1) as u32).sum()
        };
        let before = if request.0 == job.transaction() { request.1 } else { 0 };
        *request = Request(job.transaction(), before | 1 << finding.detail.check);
        finding.detail.score = score(request.1);
        if score(before) >= rule.threshold || finding.detail.score < rule.threshold {
            finding.action = Action::Ignore;
        }
    }

    fn log(&self, _: &Rule, _: &Job, finding: &Finding<Hit>) -> Alert {
        let Hit { check, place, text, score } = &finding.detail;
        let alert = Alert::new(CHECKS[*check].sid, CHECKS[*check].attack).severity(1);
        let alert = alert.category("Web Application Attack").detail("score", score.to_string());
        alert.detail("in", place).detail("match", text)
    }
}

/// Undoes `%XX` and `\u00XX` to any depth, and makes one space of white space and pluses. Returns
/// also where in `raw` each byte ended. A whole text gets a last space, for patterns to end on.
fn decode(raw: &[u8], is_whole: bool) -> (Vec<u8>, Vec<usize>) {
    let (mut text, mut ends) = (Vec::with_capacity(raw.len()), Vec::with_capacity(raw.len()));
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    for (index, mut byte) in raw.iter().copied().chain(is_whole.then_some(b' ')).enumerate() {
        while let [ref before @ .., b'%', high] | [ref before @ .., b'\\', b'u', b'0', b'0', high] =
            text[..]
            && let Some((high, low)) = hex(high).zip(hex(byte))
        {
            byte = high << 4 | low;
            ends.truncate(before.len());
            text.truncate(ends.len());
        }
        let is_space = byte == b'+' || byte.is_ascii_whitespace();
        if !(is_space && text.last() == Some(&b' ')) {
            text.push(if is_space { b' ' } else { byte });
            ends.push(raw.len().min(index + 1));
        }
    }
    (text, ends)
}

fn main() -> ExitCode {
    let patterns = CHECKS.iter().map(|check| Pattern::regex(check.regex).ignoring_case());
    pass_sdk::serve(&Waf(Patterns::new(patterns).expect("the checks are valid")))
}
