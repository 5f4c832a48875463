//! MQTT.

use pass_app::Field;
use pass_app::mqtt::*;
use pass_decode::Direction;

use super::buffers::field;
use super::numbers::{bits, compare, equal, numbered};
use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::choose;

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(&["mqtt.type"], "CONNECT|CONNACK|PUBLISH|...", "The packet's type.", packet_type),
    valued(&["mqtt.flags"], "[!]FLAG, ...", "`dup` and `retain`.", |draft, value| {
        bits(draft, Field::MqttFlags, value, &FLAGS)
    }),
    valued(&["mqtt.qos"], "0|1|2", "The QoS in the fixed header.", |draft, value| {
        equal(draft, Field::MqttQos, choose(value, &numbered(0, &["0", "1", "2"]))?)
    }),
    valued(
        &["mqtt.reason_code", "mqtt.connack.return_code"],
        "COMPARISON",
        "One of the packet's reason codes.",
        |draft, value| {
            draft.reads_answer.get_or_insert(true);
            compare::<u8>(draft, Field::MqttReasonCode, value)
        },
    ),
    valued(
        &["mqtt.protocol_version"],
        "COMPARISON",
        "The version in a CONNECT: 3, 4 (for 3.1.1) or 5.",
        |draft, value| compare::<u8>(draft, Field::MqttProtocolVersion, value),
    ),
    valued(
        &["mqtt.connect.flags"],
        "[!]FLAG, ...",
        "`username`, `password`, `will`, `will_retain` and `clean_session`.",
        |draft, value| bits(draft, Field::MqttConnectFlags, value, &CONNECT_FLAGS),
    ),
    valued(
        &["mqtt.connack.session_present"],
        "yes|no",
        "The flag in a CONNACK.",
        |draft, value| {
            let answers = [("yes", true), ("true", true), ("no", false), ("false", false)];
            draft.reads_answer = Some(true);
            equal(draft, Field::MqttSessionPresent, choose(value, &answers)?)
        },
    ),
    field!(MqttProtocolString, ["mqtt.connect.protocol_string"], "`MQTT` or `MQIsdp`."),
    field!(MqttClientId, ["mqtt.connect.clientid"], "The client's identifier."),
    field!(MqttUsername, ["mqtt.connect.username"], "The user name."),
    field!(MqttPassword, ["mqtt.connect.password"], "The password."),
    field!(MqttWillTopic, ["mqtt.connect.willtopic"], "The will's topic."),
    field!(MqttWillMessage, ["mqtt.connect.willmessage"], "The will's message."),
    field!(MqttPublishTopic, ["mqtt.publish.topic"], "The topic of a PUBLISH."),
    field!(MqttPublishMessage, ["mqtt.publish.message"], "Its message."),
    field!(MqttSubscribeTopic, ["mqtt.subscribe.topic"], "One topic of a SUBSCRIBE. Repeats."),
    field!(MqttUnsubscribeTopic, ["mqtt.unsubscribe.topic"], "One of an UNSUBSCRIBE. Repeats."),
];

/// A rule reads one packet, so one that mixes a request with its acknowledgement is refused.
fn packet_type(draft: &mut Draft, value: &str) -> Outcome {
    let kind = choose(value, &numbered(0, &TYPES))?;
    match kind {
        CONNECT | SUBSCRIBE | UNSUBSCRIBE => draft.direct(Direction::ToServer)?,
        CONNACK | SUBACK | UNSUBACK => draft.direct(Direction::ToClient)?,
        _ => {}
    }
    draft.reads_answer =
        Some(matches!(kind, CONNACK | PUBACK | PUBREC | PUBCOMP | SUBACK | UNSUBACK));
    equal(draft, Field::MqttType, kind)
}
