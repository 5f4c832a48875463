//! MQTT. A transaction is a packet and the acknowledgements that follow it.

mod packet;

use std::collections::VecDeque;

use pass_decode::Direction;

pub use self::packet::*;
use crate::bytes::Reader;
use crate::detect::{Miss, Probe, byte, prefix, require};
use crate::field::fields;
use crate::parser::offer;
use crate::units::{Head, Measure, Read, Turn, Unit};
use crate::{Field, Sink, Skip};

fields! {
    Mqtt {
        /// The packet, up to any published message.
        MqttPacket: Mqtt, EITHER;
        /// One byte, as are the next six.
        MqttType: Mqtt, EITHER;
        MqttFlags: Mqtt, EITHER;
        MqttQos: Mqtt, EITHER;
        /// Of the connection, in every packet.
        MqttLayout: Mqtt, EITHER;
        MqttProtocolVersion: Mqtt, REQUEST;
        MqttConnectFlags: Mqtt, REQUEST;
        MqttSessionPresent: Mqtt, EITHER;
        /// One byte, once for each code that differs.
        MqttReasonCode: Mqtt, EITHER, repeats;
        MqttProtocolString: Mqtt, REQUEST;
        MqttClientId: Mqtt, REQUEST;
        MqttUsername: Mqtt, REQUEST;
        MqttPassword: Mqtt, REQUEST;
        MqttWillTopic: Mqtt, REQUEST;
        MqttWillMessage: Mqtt, REQUEST;
        MqttPublishTopic: Mqtt, EITHER;
        MqttPublishMessage: Mqtt, EITHER;
        MqttSubscribeTopic: Mqtt, REQUEST, repeats;
        MqttUnsubscribeTopic: Mqtt, REQUEST, repeats;
    }
    events of Mqtt {
        MqttMissingConnect: "missing_connect";
        MqttMissingPublish: "missing_publish";
        MqttMissingSubscribe: "missing_subscribe";
        MqttMissingUnsubscribe: "missing_unsubscribe";
        MqttDoubleConnect: "double_connect";
        MqttUnintroducedMessage: "unintroduced_message";
        MqttInvalidQosLevel: "invalid_qos_level";
        MqttMissingMsgId: "missing_msg_id";
        MqttUnassignedMsgType: "unassigned_msg_type";
        MqttTooManyTransactions: "too_many_transactions";
        MqttMalformedTraffic: "malformed_traffic";
    }
    frames of Mqtt {
        MqttPdu: "pdu";
        MqttHeaderFrame: "header";
        MqttDataFrame: "data";
    }
}

const PORT: u16 = 1883;
const MAX_PENDING: usize = 1024;

/// The lengths of the fixed header and of what follows it.
fn lengths(bytes: &[u8]) -> Result<(usize, usize), Miss> {
    let mut rest = Reader(bytes.get(1..).ok_or(Miss::NotYet)?);
    let miss = if bytes.len() < 5 { Miss::NotYet } else { Miss::Never };
    let len = variable_number(&mut rest).ok_or(miss)?;
    Ok((bytes.len() - rest.0.len(), len))
}

pub(crate) fn probe(ports: [u16; 2], bytes: &[u8]) -> Probe {
    let first = byte(bytes, 0)?;
    if first >> 4 == CONNECT {
        prefix(&bytes[lengths(bytes)?.0..], &[b"\0\x04MQTT", b"\0\x06MQIsdp"])?;
        return Ok(Some(Direction::ToServer));
    }
    // Other packets are too plain to be told from noise. Left out are those that look like text.
    require(ports[1] == PORT)?;
    require(matches!(first, 0x20 | 0x30..=0x35 | 0x82 | 0x90 | 0xa2 | 0xc0 | 0xd0))?;
    let (header, len) = lengths(bytes)?;
    require(match first >> 4 {
        CONNACK => len >= 2 && byte(bytes, header)? <= 1,
        PUBLISH => len > 2 && byte(bytes, header)? == 0,
        SUBSCRIBE..=UNSUBSCRIBE => len > 2,
        _ => len == 0,
    })?;
    Ok(None)
}

/// A packet that has yet to be acknowledged.
struct Pending {
    opener: Direction,
    kind: u8,
    id: Option<u16>,
    tx: u64,
}

#[derive(Default)]
pub(crate) struct Mqtt {
    version: u8,
    is_introduced: bool,
    pending: VecDeque<Pending>,
}

impl Mqtt {
    /// Ties an acknowledgement to its packet, or keeps a packet that will get one.
    fn follow(&mut self, packet: &Packet, unit: Unit, sink: &mut impl Sink) -> Turn {
        let (kind, id, peer) = (packet.kind(), packet.id, unit.direction.reverse());
        let (opener, opening, missing) = match kind {
            CONNACK => (peer, CONNECT, Field::MqttMissingConnect),
            PUBACK | PUBREC | PUBCOMP => (peer, PUBLISH, Field::MqttMissingPublish),
            PUBREL => (unit.direction, PUBLISH, Field::MqttMissingPublish),
            SUBACK => (peer, SUBSCRIBE, Field::MqttMissingSubscribe),
            UNSUBACK => (peer, UNSUBSCRIBE, Field::MqttMissingUnsubscribe),
            _ if packet.awaits_more() => {
                if self.pending.len() == MAX_PENDING {
                    self.pending.pop_front();
                    sink.event(Field::MqttTooManyTransactions, unit.at);
                }
                self.pending.push_back(Pending { opener: unit.direction, kind, id, tx: unit.tx });
                return Turn::Opens;
            }
            _ => return Turn::Opens,
        };
        let is_answered = |it: &Pending| (it.opener, it.kind, it.id) == (opener, opening, id);
        let Some(place) = self.pending.iter().position(is_answered) else {
            sink.event(missing, unit.at);
            return Turn::Opens;
        };
        let tx = self.pending[place].tx;
        if !packet.awaits_more() {
            self.pending.remove(place);
        }
        Turn::Answers(tx)
    }

    fn faults(&self, packet: &Packet) -> impl Iterator<Item = Field> {
        let kind = packet.kind();
        let checks = [
            (Field::MqttUnassignedMsgType, kind == 0),
            (Field::MqttDoubleConnect, kind == CONNECT && self.is_introduced),
            (Field::MqttUnintroducedMessage, kind > CONNACK && !self.is_introduced),
            (Field::MqttInvalidQosLevel, kind == PUBLISH && packet.qos() == 3),
            (Field::MqttMissingMsgId, packet.id == Some(0)),
            (Field::MqttMalformedTraffic, !packet.is_well_formed),
        ];
        checks.into_iter().filter_map(|(event, holds)| holds.then_some(event))
    }
}

fn give(packet: &Packet, direction: Direction, sink: &mut impl Sink) {
    let mut offer = |field: Field, value: Option<&[u8]>| {
        if let Some(value) = value.filter(|_| field.directions().contains(&direction)) {
            offer(sink, field, value);
        }
    };
    for (field, number) in [
        (Field::MqttType, Some(packet.kind())),
        (Field::MqttFlags, Some(packet.flags())),
        (Field::MqttQos, Some(packet.qos())),
        (Field::MqttLayout, Some(packet.version)),
        (Field::MqttProtocolVersion, packet.connect_flags.and(Some(packet.version))),
        (Field::MqttConnectFlags, packet.connect_flags),
        (Field::MqttSessionPresent, packet.session_present.map(u8::from)),
    ] {
        offer(field, number.as_ref().map(std::slice::from_ref));
    }
    offer(Field::MqttProtocolString, packet.protocol_name);
    offer(Field::MqttClientId, packet.client_id);
    offer(Field::MqttUsername, packet.username);
    offer(Field::MqttPassword, packet.password);
    offer(Field::MqttWillTopic, packet.will_topic);
    offer(Field::MqttWillMessage, packet.will_message);
    offer(Field::MqttPublishTopic, packet.topic);
    offer(Field::MqttPublishMessage, packet.message);
    let mut given = [false; 256];
    for &code in packet.reasons {
        if !std::mem::replace(&mut given[usize::from(code)], true) {
            offer(Field::MqttReasonCode, Some(&[code]));
        }
    }
    let is_subscribe = packet.kind() == SUBSCRIBE;
    let field = if is_subscribe { Field::MqttSubscribeTopic } else { Field::MqttUnsubscribeTopic };
    packet.filters().for_each(|(topic, _)| offer(field, Some(topic)));
}

impl Read for Mqtt {
    const MALFORMED: Skip = Skip::MqttMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        let packet = Packet::parse(unit.bytes, self.version)?;
        let message_len = packet.message.map_or(0, <[u8]>::len);
        offer(sink, Field::MqttPacket, &unit.bytes[..unit.bytes.len() - message_len]);
        give(&packet, unit.direction, sink);
        self.faults(&packet).for_each(|event| sink.event(event, unit.at));
        if !self.is_introduced && matches!(packet.kind(), CONNECT | CONNACK) {
            (self.is_introduced, self.version) = (true, packet.version);
        }
        packet.is_well_formed.then(|| self.follow(&packet, unit, sink))
    }

    fn held(&self) -> usize {
        2 * self.pending.len() * size_of::<Pending>()
    }
}

impl Measure for Mqtt {
    fn measure(&self, head: Head, sink: &mut impl Sink) -> Result<u64, Miss> {
        let (header, len) = lengths(head.bytes).inspect_err(|&miss| {
            if miss == Miss::Never {
                sink.event(Field::MqttMalformedTraffic, head.at);
            }
        })?;
        sink.begin_frame(Field::MqttPdu, head.start(), (header + len) as u64);
        sink.begin_frame(Field::MqttHeaderFrame, head.start(), header as u64);
        if len > 0 {
            sink.begin_frame(Field::MqttDataFrame, head.at as isize, len as u64);
        }
        Ok(len as u64)
    }
}
