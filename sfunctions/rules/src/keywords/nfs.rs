//! NFS, and the ONC RPC that carries it.

use pass_app::Field;

use super::fields::add;
use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{arguments, comparison, number};
use crate::{
    Buffer, ByteOperator, ByteTest, Carrier, Comparison, Encoding, Operand, Read, Relation, Test,
};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["nfs.version", "nfs_version"],
        "COMPARISON",
        "The version of a call.",
        |draft, value| add(draft, Field::NfsVersion, Test::Number(comparison::<u32>(value)?)),
    ),
    valued(
        &["nfs_procedure"],
        "COMPARISON",
        "Its procedure, or in version 4 one of its operations. `LOW<>HIGH` includes both ends.",
        procedure,
    ),
    valued(
        &["rpc"],
        "PROGRAM[, VERSION|*[, PROCEDURE|*]]",
        "The payload starts with this ONC RPC call. For `tcp` and `udp` rules.",
        rpc,
    ),
];

fn procedure(draft: &mut Draft, value: &str) -> Outcome {
    let comparison = match value.split_once("<>") {
        Some((low, high)) => {
            let (min, max) = (number::<u32>(low)?.into(), number::<u32>(high)?.into());
            if min > max {
                return Err("the range runs backwards".into());
            }
            Comparison { min, max, negated: false }
        }
        None => comparison::<u32>(value)?,
    };
    add(draft, Field::NfsProcedure, Test::Number(comparison))
}

fn rpc(draft: &mut Draft, value: &str) -> Outcome {
    // After the xid, and on TCP the record's mark.
    let start = match draft.rule.header.carrier {
        Carrier::Udp => 4,
        Carrier::Tcp => 8,
        _ => return Err("the header must say tcp or udp, on which a call's offset depends".into()),
    };
    // The type of a call, and RPC's own version.
    let mut words = vec![Some(0), Some(2)];
    for (place, text) in arguments(value).enumerate() {
        words.push(match place {
            1 | 2 if text == "*" => None,
            ..=2 => Some(number::<u32>(text)?),
            _ => return Err("expected at most a program, a version and a procedure".into()),
        });
    }
    for (offset, word) in (start..).step_by(4).zip(words) {
        let Some(word) = word else { continue };
        let (bytes, offset) = (Operand::Number(4), Operand::Number(offset));
        let test = ByteTest {
            read: Read {
                bytes,
                offset,
                relative: false,
                encoding: Encoding::BigEndian,
                mask: None,
            },
            operator: ByteOperator::Compare(Relation::Equal),
            negated: false,
            value: Operand::Number(word.into()),
        };
        draft.parts.push_aside(Buffer::Payload, Test::ByteTest(test));
    }
    Ok(())
}
