//! Options that are each well formed, but cannot stand in one rule.

use pass_app::{Field, Role};

use crate::problem::Outcome;
use crate::{
    Buffer, Carrier, Comparison, Content, Expr, HeaderBuffer, Operand, PacketCheck, PacketNumber,
    Part, Rule, Test,
};

pub(crate) fn check(rule: &Rule) -> Outcome {
    check_layers(rule)?;
    check_frame(rule)?;
    let mut known_registers = 0;
    for part in &rule.parts {
        check_size(rule, part)?;
        check_spelling(part)?;
        check_registers(&part.tests, &mut known_registers)?;
    }
    Ok(())
}

/// Why a rule that loads may not do what its author wants.
pub(crate) fn doubt(rule: &Rule) -> Option<String> {
    let icmp = matches!(rule.header.carrier, Carrier::Icmp | Carrier::Number(1 | 58));
    (icmp && rule.header.ports.iter().any(|ports| *ports != Expr::Any))
        .then(|| "ICMP has no ports: the rule can match only if both are \"any\"".into())
}

fn check_layers(rule: &Rule) -> Outcome {
    let buffers = || rule.parts.iter().map(|part| part.buffer);
    let reads_app = rule.file != Default::default()
        || buffers().any(|buffer| !matches!(buffer, Buffer::Payload | Buffer::Header(_)));
    let reads_header = buffers().any(|buffer| match buffer {
        Buffer::Header(HeaderBuffer::SourceAddress | HeaderBuffer::DestinationAddress) => false,
        buffer => matches!(buffer, Buffer::Header(_)),
    });
    let checks_packet = rule
        .checks
        .iter()
        .any(|check| !matches!(check, PacketCheck::StreamSize(..) | PacketCheck::App { .. }));
    let needs_packet = reads_header || checks_packet;
    if reads_app && (needs_packet || rule.flow.stream == Some(false)) {
        return Err("tests on one packet (dsize, flags, ttl, tcp-pkt and the like) cannot be \
                    combined with the buffers of an application protocol"
            .into());
    }
    if needs_packet && rule.flow.stream == Some(true) {
        return Err("tests on one packet (dsize, flags, ttl and the like) cannot be combined \
                    with tcp-stream or flow:only_stream"
            .into());
    }
    let names_app = rule.checks.iter().any(|check| matches!(check, PacketCheck::App { .. }));
    if names_app && rule.header.app.is_some() {
        return Err("app-layer-protocol cannot be used when the header or a buffer already names \
                    the protocol"
            .into());
    }
    Ok(())
}

fn check_frame(rule: &Rule) -> Outcome {
    let is_frame =
        |buffer| matches!(buffer, Buffer::Field(field) if matches!(field.role(), Role::Frame(_)));
    let others = || rule.parts.iter().map(|part| part.buffer).filter(|&it| it != Buffer::Payload);
    if others().any(is_frame) && others().count() > 1 {
        return Err("a rule on a frame can read no other buffer".into());
    }
    Ok(())
}

fn contents(part: &Part) -> impl Iterator<Item = &Content> {
    part.tests.iter().filter_map(|test| match test {
        Test::Content(content) if !content.negated => Some(content),
        _ => None,
    })
}

fn check_size(rule: &Rule, part: &Part) -> Outcome {
    let sizes = part.tests.iter().filter_map(|test| match test {
        Test::Size(size) => Some(size),
        _ => None,
    });
    let dsizes = rule.checks.iter().filter_map(|check| match check {
        PacketCheck::Number(PacketNumber::Dsize, size) if part.buffer == Buffer::Payload => {
            Some(size)
        }
        _ => None,
    });
    let limit = |size: &Comparison| (!size.negated).then_some(size.max);
    let Some(limit) = sizes.chain(dsizes).filter_map(limit).min() else { return Ok(()) };
    match contents(part).map(|content| content.bytes.len() as u64).max() {
        Some(length) if length > limit => Err(format!(
            "the rule can never match: a content of {length} bytes is sought in at most {limit}"
        )),
        _ => Ok(()),
    }
}

/// Contents that normalisation keeps from ever being in their buffer.
fn check_spelling(part: &Part) -> Outcome {
    let is_blank = |byte: Option<&u8>| matches!(byte, Some(b' ' | b'\t'));
    for Content { bytes, nocase, .. } in contents(part).filter(|_| part.transforms.is_empty()) {
        match part.buffer {
            Buffer::Field(Field::HttpHost)
                if !nocase && bytes.iter().any(u8::is_ascii_uppercase) =>
            {
                return Err("http.host is in lower case, so a content with capitals can never \
                            match: write it in lower case, or use http.host.raw"
                    .into());
            }
            Buffer::Field(Field::HttpMethod)
                if is_blank(bytes.first()) || is_blank(bytes.last()) =>
            {
                return Err("http.method holds no white space, so this can never match".into());
            }
            _ => {}
        }
    }
    Ok(())
}

/// Parts are matched in order, so a result must not be read in a part before its own.
fn check_registers(tests: &[Test], known: &mut u32) -> Outcome {
    for test in tests {
        let (reads, writes) = match *test {
            Test::Content(Content { skip, reach, .. }) => ([skip, reach, None], None),
            Test::IsDataAt { at, .. } => ([Some(at), None, None], None),
            Test::ByteTest(test) => {
                ([test.read.bytes, test.read.offset, test.value].map(Some), None)
            }
            Test::ByteJump(jump) => ([Some(jump.read.bytes), Some(jump.read.offset), None], None),
            Test::ByteExtract(extract) => (
                [Some(extract.read.bytes), Some(extract.read.offset), None],
                Some(extract.register),
            ),
            Test::ByteMath(math) => {
                ([math.read.bytes, math.read.offset, math.value].map(Some), Some(math.register))
            }
            Test::Base64 { ref then, .. } => {
                check_registers(then, known)?;
                continue;
            }
            Test::Pcre { .. }
            | Test::Size(_)
            | Test::Number(_)
            | Test::Predicate(_)
            | Test::Ber(_)
            | Test::Asn1(_) => continue,
        };
        let is_unknown = |read| matches!(read, Some(Operand::Register(r)) if *known >> r & 1 == 0);
        if reads.into_iter().any(is_unknown) {
            return Err("a result of byte_extract or byte_math is used in a buffer that the rule \
                        names earlier than the result's own: name that one first"
                .into());
        }
        *known |= writes.map_or(0, |register| 1 << register);
    }
    Ok(())
}
