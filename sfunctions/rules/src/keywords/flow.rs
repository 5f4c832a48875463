//! Tests on the flow that a packet belongs to.

use pass_decode::Direction;

use super::packet::add;
use super::{Keyword, flag, valued};
use crate::draft::Draft;
use crate::header::application;
use crate::problem::Outcome;
use crate::value::{RELATIONS, arguments, choose, compare, comparison, negation};
use crate::{PacketCheck, PacketNumber, StreamSide};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["flow"],
        "SETTING, ...",
        "`to_server` (`from_client`) or `to_client` (`from_server`); `established`, \
         `not_established` or `stateless`; `only_stream` or `no_stream`; `only_frag` or `no_frag`.",
        flow,
    ),
    flag(
        &["bypass"],
        "Hands the rest of the flow to the target, [uninspected](chain.md#bypass), unless the packet is dropped.",
        |draft| {
            draft.rule.bypasses = true;
            Ok(())
        },
    ),
    valued(&["flow.age"], "COMPARISON", "Seconds since the flow began.", |draft, value| {
        add(draft, PacketCheck::Number(PacketNumber::FlowAge, comparison::<u32>(value)?))
    }),
    valued(
        &["stream_size"],
        "client|server|both|either, OPERATOR, N",
        "How far the TCP sequence numbers have come.",
        stream_size,
    ),
    valued(
        &["app-layer-protocol"],
        "[!]PROTOCOL|failed",
        "The protocol that was detected.",
        app_layer_protocol,
    ),
];

#[derive(Clone, Copy)]
enum Setting {
    Towards(Direction),
    /// `None` is `stateless`.
    Established(Option<bool>),
    Stream(bool),
    Rebuilt(bool),
}

const SETTINGS: &[(&str, Setting)] = &[
    ("established", Setting::Established(Some(true))),
    ("to_server", Setting::Towards(Direction::ToServer)),
    ("to_client", Setting::Towards(Direction::ToClient)),
    ("from_client", Setting::Towards(Direction::ToServer)),
    ("from_server", Setting::Towards(Direction::ToClient)),
    ("not_established", Setting::Established(Some(false))),
    ("stateless", Setting::Established(None)),
    ("only_stream", Setting::Stream(true)),
    ("no_stream", Setting::Stream(false)),
    ("only_frag", Setting::Rebuilt(true)),
    ("no_frag", Setting::Rebuilt(false)),
];

fn flow(draft: &mut Draft, value: &str) -> Outcome {
    let mut state = draft.rule.flow.established.map(Some);
    for word in arguments(value) {
        let flow = &mut draft.rule.flow;
        let agrees = match choose(word, SETTINGS)? {
            Setting::Towards(direction) => {
                draft.states_direction = true;
                draft.direct(direction).map(|()| true)?
            }
            Setting::Established(wanted) => *state.get_or_insert(wanted) == wanted,
            Setting::Stream(wanted) => *flow.stream.get_or_insert(wanted) == wanted,
            Setting::Rebuilt(wanted) => *flow.rebuilt.get_or_insert(wanted) == wanted,
        };
        if !agrees {
            return Err(format!("{word} contradicts what the rule has said before"));
        }
    }
    draft.rule.flow.established = state.flatten();
    draft.rule.flow.written = true;
    Ok(())
}

fn stream_size(draft: &mut Draft, value: &str) -> Outcome {
    const SIDES: &[(&str, StreamSide)] = &[
        ("client", StreamSide::Client),
        ("server", StreamSide::Server),
        ("both", StreamSide::Both),
        ("either", StreamSide::Either),
    ];
    let [side, relation, size] = arguments(value).collect::<Vec<_>>()[..] else {
        return Err("expected a side, an operator and a number".into());
    };
    let size = compare::<u32>(choose(relation, RELATIONS)?, size)?;
    add(draft, PacketCheck::StreamSize(choose(side, SIDES)?, size))
}

fn app_layer_protocol(draft: &mut Draft, value: &str) -> Outcome {
    let (negated, name) = negation(value);
    let protocol = (name != "failed").then(|| application(name)).transpose()?;
    let conflicts = |check: &PacketCheck| match *check {
        PacketCheck::App { negated: earlier, .. } => !(earlier && negated),
        _ => false,
    };
    if draft.rule.checks.iter().any(conflicts) {
        return Err("it can be repeated only if each is negated".into());
    }
    add(draft, PacketCheck::App { protocol, negated })
}
