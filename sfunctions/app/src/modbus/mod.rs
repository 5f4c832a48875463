//! Modbus on TCP. A transaction is a request and the response that bears its identifier.

mod adu;

use std::collections::VecDeque;

use pass_decode::Direction;

pub use self::adu::*;
use crate::detect::{Miss, Probe, byte, require};
use crate::field::fields;
use crate::parser::offer;
use crate::units::{Head, Measure, Read, Turn, Unit};
use crate::{Field, Sink, Skip};

fields! {
    Modbus {
        /// The whole message, as is the next.
        ModbusRequest: Modbus, REQUEST;
        ModbusResponse: Modbus, RESPONSE;
    }
    events of Modbus {
        ModbusInvalidProtocolId: "invalid_protocol_id";
        ModbusUnsolicitedResponse: "unsolicited_response";
        ModbusInvalidLength: "invalid_length";
        ModbusInvalidFunctionCode: "invalid_function_code";
        ModbusInvalidValue: "invalid_value";
        ModbusInvalidExceptionCode: "invalid_exception_code";
        ModbusValueMismatch: "value_mismatch";
        ModbusFlooded: "flooded";
    }
}

const PORT: u16 = 502;
/// Up to and with the length.
const HEAD: usize = 6;
const MAX_PENDING: usize = 500;

fn length(bytes: &[u8]) -> Result<usize, Miss> {
    let len = u16::from_be_bytes([byte(bytes, 4)?, byte(bytes, 5)?]);
    require((2..=254).contains(&len)).map(|()| len.into())
}

pub(crate) fn probe(ports: [u16; 2], bytes: &[u8]) -> Probe {
    require(byte(bytes, 2)? == 0 && byte(bytes, 3)? == 0)?;
    let len = length(bytes)?;
    if ports[1] == PORT {
        return Ok(None);
    }
    // Zeros and a small length are common, so elsewhere it takes a flawless access to a table.
    let is_picked_up = ports[0] == PORT;
    require(is_picked_up || matches!(byte(bytes, 7)?, 1..=6 | 15 | 16 | MASK_WRITE | 23))?;
    let adu = bytes.get(..HEAD + len).and_then(Adu::parse).ok_or(Miss::NotYet)?;
    let fits = |&home: &Direction| adu.faults(home).next().is_none();
    let homes = &Direction::BOTH[..=usize::from(is_picked_up)];
    homes.iter().copied().find(fits).map(Some).ok_or(Miss::Never)
}

/// A request that has no response yet.
struct Pending {
    transaction: u16,
    unit: u8,
    function: u8,
    /// For a read, the bytes asked for. For a write, the first two words, which are echoed.
    expected: Option<[u16; 2]>,
    tx: u64,
}

impl Pending {
    fn new(request: Adu, tx: u64) -> Self {
        let expected = match (request.table(), request.read()) {
            (Some(table), Some(span)) => Some([table.size_of(span.quantity) as u16, 0]),
            _ => echo(request),
        };
        let Adu { transaction, unit, .. } = request;
        Self { transaction, unit, function: request.function(), expected, tx }
    }

    fn is_answered_by(&self, response: Adu) -> bool {
        (self.transaction, self.unit, self.function)
            == (response.transaction, response.unit, response.function())
    }

    fn disagrees_with(&self, response: Adu) -> bool {
        let count = response.data.first().filter(|_| response.reads());
        let found = count.map(|&count| [count.into(), 0]).or(echo(response));
        self.expected.zip(found).is_some_and(|(expected, found)| expected != found)
    }
}

fn echo(adu: Adu) -> Option<[u16; 2]> {
    Some([adu.word(0)?, adu.word(1)?]).filter(|_| adu.writes())
}

fn event_of(fault: Fault) -> Field {
    match fault {
        Fault::Value => Field::ModbusInvalidValue,
        Fault::Length => Field::ModbusInvalidLength,
        Fault::ExceptionCode => Field::ModbusInvalidExceptionCode,
        Fault::FunctionCode => Field::ModbusInvalidFunctionCode,
        Fault::ProtocolId => Field::ModbusInvalidProtocolId,
    }
}

#[derive(Default)]
pub(crate) struct Modbus {
    pending: VecDeque<Pending>,
}

impl Read for Modbus {
    const MALFORMED: Skip = Skip::ModbusMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        let adu = Adu::parse(unit.bytes)?;
        let field = [Field::ModbusRequest, Field::ModbusResponse][unit.direction as usize];
        offer(sink, field, unit.bytes);
        if length(unit.bytes) == Ok(unit.bytes.len() - HEAD) {
            adu.faults(unit.direction).for_each(|fault| sink.event(event_of(fault), unit.at));
        }
        if unit.direction == Direction::ToServer {
            if self.pending.len() == MAX_PENDING {
                self.pending.pop_front();
                sink.event(Field::ModbusFlooded, unit.at);
            }
            self.pending.push_back(Pending::new(adu, unit.tx));
            return Some(Turn::Opens);
        }
        let place = self.pending.iter().position(|request| request.is_answered_by(adu));
        let Some(request) = place.and_then(|place| self.pending.remove(place)) else {
            sink.event(Field::ModbusUnsolicitedResponse, unit.at);
            return Some(Turn::Opens);
        };
        if request.disagrees_with(adu) {
            sink.event(Field::ModbusValueMismatch, unit.at);
        }
        Some(Turn::Answers(request.tx))
    }

    fn held(&self) -> usize {
        2 * self.pending.len() * size_of::<Pending>()
    }
}

impl Measure for Modbus {
    fn measure(&self, head: Head, sink: &mut impl Sink) -> Result<u64, Miss> {
        let len = length(head.bytes);
        if len == Err(Miss::Never) && !head.is_guess {
            sink.event(Field::ModbusInvalidLength, head.at);
        }
        // Some devices ignore the protocol identifier, so only a guess is held to it.
        let len = len?;
        require(!head.is_guess || head.bytes[2..4] == [0, 0]).map(|()| len as u64)
    }
}
