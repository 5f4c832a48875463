//! `mqtt`: a packet and its acknowledgements. Passwords are left out.

use pass_app::mqtt::*;
use pass_app::{Field, Protocol};
use pass_track::Fields;

use super::spelling::{escaped, list, name};
use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Mqtt,
    name: "mqtt",
    cadence: Cadence::Until(|exchange| {
        !packet(exchange.latest()).is_some_and(|it| it.awaits_more())
    }),
    alert_fields: &[Field::MqttPacket, Field::MqttLayout],
    record_fields: &[Field::MqttPublishMessage],
    alert: members,
    records: |exchange| unless_empty(members(exchange)),
};

/// By their identifiers, from 1.
#[rustfmt::skip]
const PROPERTIES: &[&str] = &[
    "payload_format_indicator", "message_expiry_interval", "content_type", "", "", "", "",
    "response_topic", "correlation_data", "", "subscription_identifier", "", "", "", "", "",
    "session_expiry_interval", "assigned_client_identifier", "server_keep_alive", "",
    "authentication_method", "authentication_data", "request_problem_information",
    "will_delay_interval", "request_response_information", "response_information", "",
    "server_reference", "", "", "reason_string", "", "receive_maximum", "topic_alias_maximum",
    "topic_alias", "maximum_qos", "retain_available", "", "maximum_packet_size",
    "wildcard_subscription_available", "subscription_identifier_available",
    "shared_subscription_available",
];

fn packet(fields: &Fields) -> Option<Packet<'_>> {
    Packet::parse(fields.get(Field::MqttPacket)?, *fields.get(Field::MqttLayout)?.first()?)
}

fn members(exchange: &Exchange) -> Object {
    let messages = exchange.earlier.iter().chain([&exchange.request, &exchange.response]);
    let packets = messages.filter_map(|fields| Some((packet(fields)?, fields)));
    let mqtt = packets.fold(Object::new(), |all, (packet, fields)| {
        let message = fields.get(Field::MqttPublishMessage).map(escaped);
        all.with(TYPES[usize::from(packet.kind())], describe(&packet).with("message", message))
    });
    Object::new().with("mqtt", mqtt)
}

fn flags(names: &[(&str, u8)], bits: u8) -> Object {
    names.iter().fold(Object::new(), |all, (name, bit)| all.with(name, bits & bit != 0))
}

fn describe(packet: &Packet) -> Object {
    let common = flags(&FLAGS, packet.flags())
        .with("qos", packet.qos())
        .with("message_id", packet.id)
        .with("properties", properties(packet.properties));
    let (reason, reasons) = (packet.reasons.first().copied(), packet.reasons.iter().copied());
    let filters = packet.filters().map(|(topic, options)| (escaped(topic), options));
    match packet.kind() {
        CONNECT => common.and(connect(packet)),
        CONNACK => {
            common.with("session_present", packet.session_present).with("return_code", reason)
        }
        PUBLISH => common.with("topic", packet.topic.map(escaped)),
        SUBSCRIBE => {
            let entry = |(topic, qos)| Object::new().with("topic", topic).with("qos", qos);
            common.with("topics", list(filters.map(entry)))
        }
        UNSUBSCRIBE => common.with("topics", list(filters.map(|(topic, _)| topic))),
        SUBACK => common.with("qos_granted", list(reasons)),
        UNSUBACK => common.with("reason_codes", list(reasons)),
        _ => common.with("reason_code", reason),
    }
}

fn connect(packet: &Packet) -> Object {
    let will = Object::new()
        .with("topic", packet.will_topic.map(escaped))
        .with("message", packet.will_message.map(escaped))
        .with("properties", properties(packet.will_properties));
    Object::new()
        .with("protocol_string", packet.protocol_name.map(escaped))
        .with("protocol_version", packet.version)
        .with("client_id", packet.client_id.map(escaped))
        .with("flags", packet.connect_flags.map(|bits| flags(&CONNECT_FLAGS, bits)))
        .with("username", packet.username.map(escaped))
        .with("will", will)
}

fn properties(properties: Properties) -> Object {
    properties.fold(Object::new(), |all, (id, property)| {
        let known = name(id, 1, PROPERTIES).unwrap_or_default();
        match property {
            Property::Number(number) => all.with(known, number),
            Property::Bytes(bytes) => all.with(known, escaped(bytes)),
            Property::Pair(key, value) => all.with(&String::from_utf8_lossy(key), escaped(value)),
        }
    })
}
