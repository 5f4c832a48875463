//! `rfb`: the handshake.

use pass_app::rfb::Step;
use pass_app::{Field, Protocol, big_endian};

use super::spelling::{escaped, hex, name};
use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Rfb,
    name: "rfb",
    cadence: Cadence::Until(|it| {
        message(it, Step::ServerInit).or(message(it, Step::FailureReason)).is_some()
    }),
    alert_fields: &[Field::RfbStep, Field::RfbMessage],
    record_fields: &[],
    alert: members,
    records: |exchange| unless_empty(members(exchange)),
};

/// It has at least its fixed part.
fn message(exchange: &Exchange, step: Step) -> Option<&[u8]> {
    let mut all = exchange.earlier.iter().chain([&exchange.request, &exchange.response]);
    all.find(|fields| fields.get(Field::RfbStep) == Some(&[step as u8]))?.get(Field::RfbMessage)
}

fn members(exchange: &Exchange) -> Object {
    let get = |step| message(exchange, step);
    let version = |line: &[u8]| {
        Object::new().with("major", escaped(&line[4..7])).with("minor", escaped(&line[8..11]))
    };
    let vnc = Object::new()
        .with("challenge", get(Step::Challenge).map(|bytes| hex(bytes, "")))
        .with("response", get(Step::Response).map(|bytes| hex(bytes, "")));
    let result =
        |bytes| name(big_endian(bytes), 0, &["OK", "FAIL", "TOOMANY"]).unwrap_or("UNKNOWN");
    let authentication = Object::new()
        .with("security_type", get(Step::ChosenType).or(get(Step::ImposedType)).map(big_endian))
        .with("vnc", vnc)
        .with("security_result", get(Step::Result).map(result));
    let rfb = Object::new()
        .with("server_protocol_version", get(Step::ServerVersion).map(version))
        .with("client_protocol_version", get(Step::ClientVersion).map(version))
        .with("authentication", authentication)
        .with(
            "server_security_failure_reason",
            get(Step::FailureReason).map(|it| escaped(&it[4..])),
        )
        .with("screen_shared", get(Step::ClientInit).map(|flag| flag != [0]))
        .with("framebuffer", get(Step::ServerInit).map(framebuffer));
    Object::new().with("rfb", rfb)
}

fn framebuffer(init: &[u8]) -> Object {
    let word = |at: usize| big_endian(&init[at..at + 2]);
    let pixels = Object::new()
        .with("bits_per_pixel", init[4])
        .with("depth", init[5])
        .with("big_endian", init[6] != 0)
        .with("true_color", init[7] != 0)
        .with("red_max", word(8))
        .with("green_max", word(10))
        .with("blue_max", word(12))
        .with("red_shift", init[14])
        .with("green_shift", init[15])
        .with("blue_shift", init[16]);
    Object::new()
        .with("width", word(0))
        .with("height", word(2))
        .with("name", escaped(&init[24..]))
        .with("pixel_format", pixels)
}
