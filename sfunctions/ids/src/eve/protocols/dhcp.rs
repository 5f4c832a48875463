//! `dhcp`: each message.

use pass_app::{Field, Protocol, big_endian};
use serde_json::Value;

use super::spelling::{escaped, hex, ipv4, list, name};
use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Dhcp,
    name: "dhcp",
    cadence: Cadence::Message,
    alert_fields: &[],
    record_fields: &[Field::DhcpHeader, Field::DhcpOption],
    alert: |_| Object::new(),
    records: |exchange| unless_empty(Object::new().with("dhcp", message(exchange))),
};

const TYPES: &[&str] =
    &["discover", "offer", "request", "decline", "ack", "nak", "release", "inform"];

fn message(exchange: &Exchange) -> Option<Object> {
    let header = exchange.get(Field::DhcpHeader)?;
    let is_reply = header[0] == 2;
    let address = |at: usize| ipv4(&header[at..]);
    let fixed = Object::new()
        .with("type", if is_reply { "reply" } else { "request" })
        .with("id", big_endian(&header[4..8]))
        .with("client_mac", hex(&header[28..][..header[2].into()], ":"))
        .with("client_ip", address(12))
        .with("assigned_ip", address(16))
        .with("next_server_ip", address(20).filter(|_| is_reply))
        .with("relay_ip", address(24).filter(|_| is_reply));
    let options = exchange.latest().values(Field::DhcpOption).filter_map(option);
    Some(options.fold(fixed, |all, (name, value)| all.with(name, value)))
}

fn option(bytes: &[u8]) -> Option<(&'static str, Value)> {
    let (code, value) = bytes.split_first()?;
    let addresses = || list(value.chunks(4).map(ipv4));
    Some(match code {
        1 => ("subnet_mask", ipv4(value)?.into()),
        3 => ("routers", addresses()?),
        6 => ("dns_servers", addresses()?),
        12 => ("hostname", escaped(value)),
        50 => ("requested_ip", ipv4(value)?.into()),
        51 => ("lease_time", big_endian(value).into()),
        53 => ("dhcp_type", name(*value.first()?, 1, TYPES).unwrap_or("unknown").into()),
        55 => ("params", value.iter().copied().filter_map(parameter).collect()),
        58 => ("renewal_time", big_endian(value).into()),
        59 => ("rebinding_time", big_endian(value).into()),
        60 => ("vendor_class_identifier", escaped(value)),
        61 => ("client_id", hex(value.get(1..)?, ":").into()),
        _ => return None,
    })
}

fn parameter(code: u8) -> Option<&'static str> {
    Some(match code {
        1 => "subnet_mask",
        3 => "router",
        6 => "dns_server",
        15 => "domain",
        35 => "arp_timeout",
        42 => "ntp_server",
        66 => "tftp_server_name",
        150 => "tftp_server_ip",
        _ => return None,
    })
}
