//! On random rules and traffic, an explanation never contradicts a real run.

use std::collections::HashSet;

use fastrand::Rng;
use pass_explain::{Cause, Explanation, Flow};

use crate::harness::{Engine, Frame, Run};
use crate::question::Question;
use crate::random::{Dialect, Script, interleave, mangled, rules};

const RULES: usize = 16;

fn client_port(flow: &Flow) -> u64 {
    flow.source_port.max(flow.destination_port).unwrap_or(0).into()
}

fn assert_agrees(answer: &Explanation, real: &Run, rule: &str) {
    let sid = answer.sid.into();
    let alerts = real.sids().iter().filter(|&&fired| fired == sid).count();
    assert_eq!(
        (answer.alerts, answer.reason.cause == Cause::Fired),
        (alerts as u64, alerts > 0),
        "{rule}\n{answer}"
    );
    for flow in answer.flows.iter().filter(|flow| client_port(flow) != 0) {
        let has_fired = real.fired().contains(&(client_port(flow), sid));
        assert_eq!(flow.reason.cause == Cause::Fired, has_fired, "{rule}\n{answer}");
        assert_ne!(flow.reason.cause, Cause::Unknown, "{rule}\n{answer}");
        // Only a rule that drops can have dropped it.
        assert!(!flow.reason.why.contains("fails closed"), "{rule}\n{answer}");
    }
}

/// Where it says that the rule would match with a changed content, a real run of that rule does.
fn assert_advice_works(flow: &Flow, rule: &str, (frames, inline): (&[Frame], bool)) -> bool {
    let fix = flow
        .reason
        .advice
        .first()
        .and_then(|it| it.strip_prefix("With ")?.strip_suffix(", the rule matches this flow."));
    let Some((old, new)) = flow.reason.condition.as_ref().zip(fix) else { return false };
    let old = format!("{old};");
    let is_plain = rule.matches(&old).count() == 1 && !rule.contains("threshold");
    let is_whole = rule.split_once(&old).is_some_and(|(_, rest)| {
        ["nocase", "depth", "within", "distance", "offset", "startswith"]
            .iter()
            .all(|it| !rest.trim_start().starts_with(it))
    });
    if !is_plain || !is_whole || !new.starts_with("content") {
        return false;
    }
    let fixed =
        format!("alert {}", rule.split_once(' ').unwrap().1.replace(&old, &format!("{new};")));
    let fired = Engine::new(&fixed).inline_if(inline).run(frames).fired();
    assert!(fired.iter().any(|&(port, _)| port == client_port(flow)), "{rule}\n{fixed}\n{flow}");
    true
}

#[test]
fn explanations_agree_with_real_runs() {
    let seeds = std::env::var("PASS_SEEDS").map_or(4, |count| count.parse().unwrap());
    let (mut causes, mut fixes) = (HashSet::new(), 0);
    for seed in 0..seeds {
        let (random, inline) = (&mut Rng::with_seed(seed), seed % 4 == 3);
        let dialect = Dialect { packets: true, endings: true, flowbits: true, shared_state: true };
        let actions = ["alert"; 11].into_iter().chain((seed % 2 == 1).then_some(if inline {
            "drop"
        } else {
            "pass"
        }));
        let text = rules(random, dialect, &actions.collect::<Vec<_>>(), RULES);
        let scripts: Vec<_> = (0..4).map(|_| Script::new(random, true)).collect();
        // Mangling makes many packets, so it is for one flow.
        let whole = scripts[1..].iter().zip(41000..).map(|(script, port)| script.play(port, None));
        let flows =
            whole.chain([mangled(random, &scripts[..usize::from(seed % 4 == 2)])]).collect();
        let frames = interleave(random, flows);
        let mut question = Question::new(&text);
        (question.engine, question.scope.flows) =
            (question.engine.inline_if(inline), scripts.len());
        question.engine.config.logs.evidence.matched = true;
        let real = question.engine.run(&frames);
        for (sid, rule) in (1..).zip(text.lines()) {
            let answer = question.try_ask(sid, &frames).unwrap();
            assert_agrees(&answer, &real, rule);
            causes.extend(answer.flows.iter().map(|flow| flow.reason.cause));
            fixes += answer
                .flows
                .iter()
                .filter(|flow| assert_advice_works(flow, rule, (&frames, inline)))
                .count();
        }
    }
    assert!(causes.len() >= 12 && fixes > 0, "only {fixes} fixes, and {causes:?}");
}
