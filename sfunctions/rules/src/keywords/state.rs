//! Bits and counters that rules keep for flows and hosts.

use std::sync::Arc;

use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{RELATIONS, arguments, choose, find, number, once, required, split_word};
use crate::{BitChange, Effect, FlowintChange, FlowintValue, Gate, XbitTrack};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["flowbits"],
        "set|unset|toggle|isset|isnotset, NAME",
        "A bit of the flow. A test may name alternatives as `A|B`. \
         `flowbits:noalert` is `noalert`.",
        flowbits,
    ),
    valued(
        &["flowint"],
        "NAME, OPERATOR[, N|NAME]",
        "A counter of the flow: `=`, `+` and `-` change it; `==`, `!=`, `<`, `<=`, `>`, `>=`, \
         `isset` and `notset` test it.",
        flowint,
    ),
    valued(
        &["xbits"],
        "set|unset|toggle|isset|isnotset, NAME, track ip_src|ip_dst|ip_pair[, expire SECONDS]",
        "A bit of a host, or of a pair. It lasts 30 seconds unless told.",
        xbits,
    ),
    valued(
        &["hostbits"],
        "set|unset|toggle|isset|isnotset, NAME[, src|dst]",
        "The same bits of a host, lasting 300 seconds.",
        hostbits,
    ),
];

const XBIT_SECONDS: u32 = 30;
const HOSTBIT_SECONDS: u32 = 300;

#[derive(Clone, Copy)]
enum Command {
    Change(BitChange),
    Test { set: bool },
    NoAlert,
}

/// The command, and the arguments after it.
fn command(value: &str) -> Outcome<(Command, &str)> {
    const COMMANDS: &[(&str, Command)] = &[
        ("set", Command::Change(BitChange::Set)),
        ("unset", Command::Change(BitChange::Unset)),
        ("toggle", Command::Change(BitChange::Toggle)),
        ("isset", Command::Test { set: true }),
        ("isnotset", Command::Test { set: false }),
        ("noalert", Command::NoAlert),
    ];
    let (word, rest) = value.split_once(',').unwrap_or((value, ""));
    match (choose(word.trim(), COMMANDS)?, rest.trim()) {
        (Command::NoAlert, rest) if !rest.is_empty() => Err("noalert takes no name".into()),
        found => Ok(found),
    }
}

pub(super) fn name(text: &str) -> Outcome<Arc<str>> {
    match text.trim() {
        "" => Err("the name is missing".into()),
        name if name.contains(|c: char| c.is_whitespace() || c == '|') => {
            Err(format!("expected one name without spaces, found {}", Shown(name)))
        }
        name => Ok(name.into()),
    }
}

fn flowbits(draft: &mut Draft, value: &str) -> Outcome {
    let rule = &mut draft.rule;
    match command(value)? {
        (Command::NoAlert, _) => (rule.alerts, rule.noalert) = (false, true),
        (Command::Change(change), bit) => {
            rule.effects.push(Effect::Flowbit { name: name(bit)?, change });
        }
        (Command::Test { set }, bits) => {
            let names = bits.split('|').map(name).collect::<Outcome<_>>()?;
            rule.gates.push(Gate::Flowbit { names, set });
        }
    }
    Ok(())
}

fn flowint(draft: &mut Draft, value: &str) -> Outcome {
    const CHANGES: &[(&str, FlowintChange)] =
        &[("=", FlowintChange::Assign), ("+", FlowintChange::Add), ("-", FlowintChange::Subtract)];
    let rule = &mut draft.rule;
    match arguments(value).collect::<Vec<_>>()[..] {
        [counter, test] => {
            let set = choose(test, &[("isset", true), ("notset", false), ("isnotset", false)])?;
            rule.gates.push(Gate::FlowintSet { name: name(counter)?, set });
        }
        [counter, operator, value] => {
            let value = match value.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
                true => FlowintValue::Number(number(value)?),
                false => FlowintValue::Named(name(value)?),
            };
            let name = name(counter)?;
            match (find(operator, CHANGES), find(operator, RELATIONS)) {
                (Some(change), _) => rule.effects.push(Effect::Flowint { name, change, value }),
                (None, Some(relation)) => rule.gates.push(Gate::Flowint { name, relation, value }),
                (None, None) => return Err(format!("unknown operator {}", Shown(operator))),
            }
        }
        _ => return Err("expected a name, an operator and a value".into()),
    }
    Ok(())
}

fn xbits(draft: &mut Draft, value: &str) -> Outcome {
    const TRACKS: &[(&str, XbitTrack)] = &[
        ("ip_src", XbitTrack::Source),
        ("ip_dst", XbitTrack::Destination),
        ("ip_pair", XbitTrack::Pair),
    ];
    let (command, rest) = command(value)?;
    let mut arguments = arguments(rest);
    let bit = arguments.next().unwrap_or_default();
    let (mut track, mut seconds) = (None, None);
    for setting in arguments {
        match split_word(setting) {
            ("track", value) => once(&mut track, "track", choose(value, TRACKS)?)?,
            ("expire", value) => once(&mut seconds, "expire", number(value)?)?,
            _ => return Err(format!("expected track or expire, found {}", Shown(setting))),
        }
    }
    if seconds == Some(0) {
        return Err("expire cannot be 0".into());
    }
    add_xbit(draft, command, bit, track, seconds.unwrap_or(XBIT_SECONDS))
}

fn hostbits(draft: &mut Draft, value: &str) -> Outcome {
    let (command, rest) = command(value)?;
    let (bit, end) = rest.split_once(',').unwrap_or((rest, "src"));
    let track = choose(end.trim(), &[("src", XbitTrack::Source), ("dst", XbitTrack::Destination)])?;
    add_xbit(draft, command, bit, Some(track), HOSTBIT_SECONDS)
}

fn add_xbit(
    draft: &mut Draft,
    command: Command,
    bit: &str,
    track: Option<XbitTrack>,
    expire_seconds: u32,
) -> Outcome {
    let rule = &mut draft.rule;
    let track = required(track, "track");
    match command {
        Command::NoAlert => (rule.alerts, rule.noalert) = (false, true),
        Command::Test { set } => {
            rule.gates.push(Gate::Xbit { name: name(bit)?, track: track?, set })
        }
        Command::Change(change) => {
            rule.effects.push(Effect::Xbit {
                name: name(bit)?,
                track: track?,
                change,
                expire_seconds,
            });
        }
    }
    Ok(())
}
