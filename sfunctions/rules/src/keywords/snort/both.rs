//! What Snort 2 and Snort 3 have in common, and Suricata has not.

use crate::draft::Draft;
use crate::keywords::state::name;
use crate::keywords::{Keyword, content, valued};
use crate::problem::Outcome;
use crate::value::{arguments, choose, required};
use crate::{BitChange, Effect, Gate};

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
