//! What Snort 2 and Snort 3 have in common, and Suricata has not.

use pass_app::Field;

use crate::draft::Draft;
use crate::keywords::buffers::field;
use crate::keywords::fields::add;
use crate::keywords::state::name;
use crate::keywords::{Keyword, content, valued};
use crate::problem::{Outcome, Shown};
use crate::value::{arguments, choose, maybe_quoted, negation, number, required};
use crate::{BitChange, Effect, Gate, Predicate, Test};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["isdataat"],
        "[!]N|NAME[, relative]",
        "Counts from zero also after the cursor: `0,relative` asks for one more byte.",
        |draft, value| content::is_data_at(draft, value, true),
    ),
    valued(
        &["flowbits"],
        "set|unset|toggle|isset|isnotset, NAME[&NAME...]",
        "`A&B` is both bits. A test may name alternatives as `A|B`.",
        flowbits,
    ),
    valued(
        &["sip_method"],
        "NAME, ...|!NAME",
        "A SIP request has one of these methods, or another.",
        sip_method,
    ),
    valued(
        &["sip_stat_code"],
        "N, ...",
        "A SIP response has one of these codes. `4` is all from 400 to 499.",
        sip_status,
    ),
    field!(SipHeader, ["sip_header"], "Sticky: the headers of a SIP message."),
    field!(SipBody, ["sip_body"], "Sticky: its body."),
];

fn flowbits(draft: &mut Draft, value: &str) -> Outcome {
    const COMMANDS: &[(&str, Result<BitChange, bool>)] = &[
        ("set", Ok(BitChange::Set)),
        ("unset", Ok(BitChange::Unset)),
        ("toggle", Ok(BitChange::Toggle)),
        ("isset", Err(true)),
        ("isnotset", Err(false)),
    ];
    let rule = &mut draft.rule;
    if value == "noalert" {
        (rule.alerts, rule.noalert) = (false, true);
        return Ok(());
    }
    let mut arguments = arguments(value);
    let command = choose(arguments.next().unwrap_or_default(), COMMANDS)?;
    let bits = required(arguments.next(), "the name")?;
    // Joining a group changes nothing, as long as no rule can read or clear one.
    if arguments.next().is_some() && (command != Ok(BitChange::Set) || arguments.next().is_some()) {
        return Err("groups of bits are not supported".into());
    }
    if bits.contains('&') && bits.contains('|') {
        return Err("\"&\" and \"|\" cannot be combined".into());
    }
    for bit in bits.split('&') {
        match command {
            Ok(change) => rule.effects.push(Effect::Flowbit { name: name(bit)?, change }),
            Err(set) => {
                let names = bit.split('|').map(name).collect::<Outcome<_>>()?;
                rule.gates.push(Gate::Flowbit { names, set });
            }
        }
    }
    Ok(())
}

fn sip_method(draft: &mut Draft, value: &str) -> Outcome {
    let (negated, list) = negation(maybe_quoted(value));
    let names: Vec<String> =
        list.split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect();
    if names.is_empty() || list.contains('!') || (negated && names.len() > 1) {
        return Err("expected a list of methods, or one after \"!\"".into());
    }
    let holds = move |method: &[u8]| {
        names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(method)) != negated
    };
    add(draft, Field::SipMethod, Test::Predicate(Predicate::new(value.into(), holds)))
}

fn sip_status(draft: &mut Draft, value: &str) -> Outcome {
    let start = |text| match number::<u16>(text)? {
        code @ (1..=9 | 100..=999) => Ok(code.to_string()),
        _ => Err(format!("expected one digit or three, found {}", Shown(text))),
    };
    let starts = arguments(maybe_quoted(value))
        .flat_map(|item| item.split(' '))
        .map(start)
        .collect::<Outcome<Vec<_>>>()?;
    let holds = move |code: &[u8]| starts.iter().any(|start| code.starts_with(start.as_bytes()));
    add(draft, Field::SipStatCode, Test::Predicate(Predicate::new(value.into(), holds)))
}
