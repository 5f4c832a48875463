//! DCERPC, SMB and Kerberos.

use std::ops::RangeInclusive;

use pass_app::{Field, KerberosNames, Protocol, big_endian};

use super::buffers::{field, select};
use super::fields::add;
use super::{Keyword, flag, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{Zero, arguments, comparison, maybe_quoted, negation, number, once, signed};
use crate::{Buffer, Comparison, Content, Operand, Predicate, Test};

#[rustfmt::skip]
pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["dcerpc.iface", "dce_iface"],
        "UUID[, COMPARISON][, any_frag]",
        "A call's interface and its major version. Fragments are always put together.",
        interface,
    ),
    valued(&["dcerpc.opnum", "dce_opnum"], "N|LOW-HIGH, ...", "Its operation. Ranges include both ends.", opnum),
    flag(&["dcerpc.stub_data", "dce_stub_data"], "Sticky buffer: its arguments or results.", |draft| {
        reach_into_smb(draft);
        select(draft, Buffer::Field(Field::DcerpcStubData))
    }),
    field!(SmbShare, ["smb.share", "smb_share"], "Sticky buffer: the path of a tree connect."),
    field!(SmbNamedPipe, ["smb.named_pipe", "smb_named_pipe"], "Sticky buffer: that path, if it is `IPC$`."),
    field!(SmbNtlmUser, ["smb.ntlmssp_user"], "Sticky buffer: the user of an NTLM login."),
    field!(SmbNtlmDomain, ["smb.ntlmssp_domain"], "Sticky buffer: its domain."),
    valued(&["krb5_msg_type"], "COMPARISON", "The type of a Kerberos message.", |draft, value| {
        add(draft, Field::Krb5MessageType, Test::Number(comparison::<u32>(value)?))
    }),
    valued(&["krb5_err_code"], "COMPARISON", "The code of a Kerberos error.", |draft, value| {
        add(draft, Field::Krb5ErrorCode, Test::Number(comparison::<u32>(value)?))
    }),
    field!(Krb5ClientName, ["krb5.cname", "krb5_cname"], "Sticky buffer: one part of the client's name. Repeats."),
    field!(Krb5ServerName, ["krb5.sname", "krb5_sname"], "Sticky buffer: one part of the service's name. Repeats."),
    valued(
        &["krb5.ticket_encryption"],
        "[!]weak|[!]NAME|[!]N, ...",
        "The cipher of a ticket that is granted. All but AES and Camellia are weak.",
        ticket_encryption,
    ),
];

/// The encryption types that have a name lie here.
const NAMED_ENCRYPTIONS: RangeInclusive<i32> = -141..=65;

/// `alert dcerpc` is about calls, also those on SMB's pipes, once the rule reads one.
fn reach_into_smb(draft: &mut Draft) {
    draft.rule.header.app.take_if(|app| *app == Protocol::Dcerpc.into());
}

/// The `dce` setting of the byte keywords.
pub(super) fn need_byte_order(draft: &mut Draft) -> Outcome {
    reach_into_smb(draft);
    add(draft, Field::DcerpcByteOrder, Test::Number(Comparison { min: 0, max: 1, negated: false }))
}

fn uuid(text: &str) -> Outcome<Vec<u8>> {
    let digits: Option<Vec<u32>> =
        text.chars().filter(|&c| c != '-').map(|c| c.to_digit(16)).collect();
    let digits =
        digits.filter(|_| text.split('-').map(str::len).eq([8, 4, 4, 4, 12])).ok_or_else(|| {
            format!(
                "expected a UUID such as 367abb81-9844-35f1-ad32-98f038001003, found {}",
                Shown(text)
            )
        })?;
    Ok(digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect())
}

pub(super) fn interface(draft: &mut Draft, value: &str) -> Outcome {
    reach_into_smb(draft);
    let mut arguments = arguments(maybe_quoted(value));
    let bytes = uuid(arguments.next().unwrap_or_default())?;
    let content = Content { bytes, reach: Some(Operand::Number(16)), ..Content::default() };
    add(draft, Field::DcerpcInterface, Test::Content(content))?;
    let mut version = None;
    for text in arguments.filter(|&text| text != "any_frag") {
        once(&mut version, "the version", comparison::<u16>(text)?)?;
    }
    let Some(version) = version else { return Ok(()) };
    let holds =
        move |interface: &[u8]| version.holds(big_endian(interface.iter().skip(16).take(2)));
    add(draft, Field::DcerpcInterface, Test::Predicate(Predicate::new(value.into(), holds)))
}

fn opnum(draft: &mut Draft, value: &str) -> Outcome {
    let mut ranges = Vec::new();
    let list = maybe_quoted(value).split('-').map(str::trim).collect::<Vec<_>>().join("-");
    for item in list.split([',', ' ']).filter(|item| !item.is_empty()) {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        let range = u64::from(number::<u16>(low)?)..=number::<u16>(high)?.into();
        if range.is_empty() {
            return Err(format!("the range {} runs backwards", Shown(item)));
        }
        ranges.push(range);
    }
    if ranges.is_empty() {
        return Err("expected a number or a range".into());
    }
    let holds = move |opnum: &[u8]| ranges.iter().any(|range| range.contains(&big_endian(opnum)));
    reach_into_smb(draft);
    add(draft, Field::DcerpcOpnum, Test::Predicate(Predicate::new(list, holds)))
}

/// `None` stands for all that are weak.
fn encryption(name: &str) -> Outcome<Option<i32>> {
    if name == "weak" {
        return Ok(None);
    }
    let named = NAMED_ENCRYPTIONS
        .into_iter()
        .find(|&kind| KerberosNames::encryption(kind).eq_ignore_ascii_case(name));
    let numbered = || {
        signed(name, Zero::Decimal, i32::MIN.into()..=i32::MAX.into()).ok().map(|kind| kind as i32)
    };
    named.or_else(numbered).map(Some).ok_or_else(|| {
        format!("expected weak, a number or a name such as rc4-hmac, found {}", Shown(name))
    })
}

/// Holds for any type that is listed, or for any at all if none is, except those with a `!`.
fn ticket_encryption(draft: &mut Draft, value: &str) -> Outcome {
    let mut lists = [Vec::new(), Vec::new()];
    for (negated, name) in arguments(value).map(negation) {
        lists[usize::from(negated)].push(encryption(name)?);
    }
    let holds = move |bytes: &[u8]| {
        let (kind, [listed, excepted]) = (big_endian(bytes) as i32, &lists);
        let covers =
            |entry: &Option<i32>| entry.map_or(KerberosNames::is_weak(kind), |only| only == kind);
        (listed.is_empty() || listed.iter().any(covers)) && !excepted.iter().any(covers)
    };
    add(draft, Field::Krb5TicketEncryption, Test::Predicate(Predicate::new(value.into(), holds)))
}
