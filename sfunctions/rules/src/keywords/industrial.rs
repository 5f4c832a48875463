//! Modbus, DNP3 and EtherNet/IP.

use pass_app::dnp3::{INDICATORS, RESPONSE};
use pass_app::{Field, big_endian};

use super::buffers::field;
use super::fields::add;
use super::numbers::{compare, equal, numbered};
use super::{Keyword, modbus, valued};
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{arguments, choose, negation, number};
use crate::{Predicate, Test};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["modbus"],
        "[unit N][, function N[, subfunction N] | function [!]CATEGORY | \
         access read|write [TABLE][, address N[, value N]]]",
        "A request. Categories are `assigned`, `unassigned`, `public`, `user`, `reserved` and \
         `all`; tables are `discretes`, `coils`, `input` and `holding`. Each `N` is a comparison, \
         and addresses count from 1.",
        modbus::parse,
    ),
    valued(&["dnp3_func"], "NUMBER|NAME", "The function, such as `cold_restart`.", dnp3_function),
    valued(
        &["dnp3_ind"],
        "NAME, ...",
        "Any of these indicators, such as `device_restart`, is set.",
        dnp3_indicators,
    ),
    valued(&["dnp3_obj"], "GROUP, VARIATION", "The fragment has this object.", |draft, value| {
        let (group, variation) = value.split_once(',').ok_or("expected GROUP, VARIATION")?;
        equal(draft, Field::Dnp3Object, u16::from_be_bytes([number(group)?, number(variation)?]))
    }),
    field!(Dnp3Data, ["dnp3.data", "dnp3_data"], "The whole fragment, without checksums."),
    valued(&["enip_command"], "COMPARISON", "The encapsulation's command.", |draft, value| {
        compare::<u16>(draft, Field::EnipCommand, value)
    }),
    valued(
        &["cip_service"],
        "SERVICE[, CLASS[, [!]ATTRIBUTE]]",
        "One service, also within a multiple or an unconnected one.",
        cip_service,
    ),
];

#[rustfmt::skip]
const DNP3_REQUESTS: &[&str] = &[
    "confirm", "read", "write", "select", "operate", "direct_operate", "direct_operate_nr",
    "immed_freeze", "immed_freeze_nr", "freeze_clear", "freeze_clear_nr", "freeze_at_time",
    "freeze_at_time_nr", "cold_restart", "warm_restart", "initialize_data", "initialize_appl",
    "start_appl", "stop_appl", "save_config", "enable_unsolicited", "disable_unsolicited",
    "assign_class", "delay_measure", "record_current_time", "open_file", "close_file",
    "delete_file", "get_file_info", "authenticate_file", "abort_file", "activate_config",
    "authenticate_req", "authenticate_err",
];
const DNP3_RESPONSES: &[&str] = &["response", "unsolicited_response", "authenticate_resp"];

fn dnp3_function(draft: &mut Draft, value: &str) -> Outcome {
    let code = if value.starts_with(|first: char| first.is_ascii_digit()) {
        number(value)?
    } else {
        choose(value, &[numbered(0, DNP3_REQUESTS), numbered(RESPONSE, DNP3_RESPONSES)].concat())?
    };
    equal(draft, Field::Dnp3Function, code)
}

fn dnp3_indicators(draft: &mut Draft, value: &str) -> Outcome {
    let mut mask = 0;
    for name in arguments(value) {
        mask |= 0x8000 >> choose(name, &numbered(0, &INDICATORS))?;
    }
    let holds = move |bytes: &[u8]| big_endian(bytes) & mask != 0;
    add(draft, Field::Dnp3Indicators, Test::Predicate(Predicate::new(format!("& {mask}"), holds)))
}

fn cip_service(draft: &mut Draft, value: &str) -> Outcome {
    let mut given = value.splitn(3, ',').map(str::trim);
    let service: u8 = number(given.next().unwrap_or_default())?;
    if service > 0x7f {
        return Err(format!("expected a service from 0 to 127, found {service}"));
    }
    let mut start = vec![service];
    start.extend(given.next().map(number).transpose()?.into_iter().flat_map(u16::to_be_bytes));
    let attribute = match given.next().map(negation) {
        Some((negated, attribute)) => Some((negated, number::<u16>(attribute)?.to_be_bytes())),
        None => None,
    };
    let holds = move |bytes: &[u8]| {
        bytes.strip_prefix(&start[..]).is_some_and(|found| {
            attribute
                .is_none_or(|(negated, wanted)| !found.is_empty() && (found == wanted) != negated)
        })
    };
    add(draft, Field::CipService, Test::Predicate(Predicate::new(value.into(), holds)))
}
