//! Asks about a rule, in memory.

use std::io::Cursor;
use std::path::Path;

use pass_capture::{Reader, Writer};
use pass_explain::{Cause, Error, Explanation, RuleId, Scope, Setup, Sought, explain};
use pass_rules::Classifications;

use crate::harness::{Engine, Frame};

pub struct Question {
    pub engine: Engine,
    pub rules: String,
    pub scope: Scope,
}

impl Question {
    pub fn new(rules: &str) -> Self {
        let scope = Scope { ends: Vec::new(), tenant: None, flows: 3 };
        Self { engine: Engine::new(rules), rules: rules.into(), scope }
    }

    pub fn try_ask(&self, sid: u32, frames: &[Frame]) -> Result<Explanation, Error> {
        let mut sought = Sought::new(RuleId { gid: None, sid });
        let parsed =
            pass_rules::parse(&[("test.rules", &self.rules)], &Classifications::standard());
        parsed.rules.iter().for_each(|rule| sought.see_rule(rule));
        let mut writer = Writer::new(Vec::new(), 1).unwrap();
        for (frame, index) in frames.iter().zip(1..) {
            writer.write(index * self.engine.interval, frame, frame.len() as u32).unwrap();
        }
        let capture = writer.finish().unwrap();
        let open = &|| Ok(Reader::of_stream(Path::new("test"), Cursor::new(capture.clone()))?);
        let Engine { config, document, library, .. } = &self.engine;
        explain(Setup { open, config, document, library }, &sought, &self.scope)
    }

    /// Of sid 1.
    pub fn ask(&self, frames: &[Frame]) -> Explanation {
        self.try_ask(1, frames).unwrap()
    }
}

/// A rule of sid 1 on all TCP.
pub fn rule(options: &str) -> String {
    format!("alert tcp any any -> any any ({options} sid:1;)\n")
}

/// The answer has this cause, and its text says all these things.
#[track_caller]
pub fn assert_says(answer: &Explanation, cause: Cause, phrases: &[&str]) {
    let text = answer.to_string();
    assert_eq!(answer.reason.cause, cause, "{text}");
    assert_eq!(answer.alerts > 0, cause == Cause::Fired, "{text}");
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no {phrase:?} in\n{text}"));
}

#[track_caller]
pub fn expect(rules: &str, frames: &[Frame], cause: Cause, phrases: &[&str]) -> Explanation {
    let answer = Question::new(rules).ask(frames);
    assert_says(&answer, cause, phrases);
    answer
}

/// The bytes that the answer points at.
pub fn marked(answer: &Explanation) -> &str {
    &answer.reason.bytes.as_ref().expect("the answer shows bytes").text[1]
}
