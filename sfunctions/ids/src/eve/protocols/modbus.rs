//! `modbus`: a request and its response.

use pass_app::modbus::*;
use pass_app::{Field, Protocol};
use pass_decode::Direction;

use super::spelling::{escaped, name};
use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Modbus,
    name: "modbus",
    cadence: Cadence::Transaction,
    alert_fields: &[Field::ModbusRequest, Field::ModbusResponse],
    record_fields: &[],
    alert: members,
    records: |exchange| unless_empty(members(exchange)),
};

/// From 1, as are the next.
#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "RdCoils", "RdDiscreteInputs", "RdHoldRegs", "RdInputRegs", "WrSingleCoil", "WrSingleReg",
    "RdExcStatus", "Diagnostic", "Program484", "Poll484", "GetCommEventCtr", "GetCommEventLog",
    "ProgramController", "PollController", "WrMultCoils", "WrMultRegs", "ReportServerID",
    "Program884", "ResetCommLink", "RdFileRec", "WrFileRec", "MaskWrReg", "RdWrMultRegs",
    "RdFIFOQueue",
];
#[rustfmt::skip]
const EXCEPTIONS: &[&str] = &[
    "IllegalFunction", "IllegalDataAddr", "IllegalDataValue", "ServerDeviceFail", "Ack",
    "ServerDeviceBusy", "NegAck", "MemParityErr", "", "GatewayPathUnavailable",
    "GatewayTargetFailToResp",
];
/// From 0.
#[rustfmt::skip]
const DIAGNOSES: &[&str] = &[
    "RetQueryData", "RestartCommOpt", "RetDiagReg", "ChangeInputDelimiter", "ForceListenOnlyMode",
    "", "", "", "", "", "ClearCtrDiagReg", "RetBusMsgCount", "RetBusCommErrCount",
    "RetBusExcErrCount", "RetServerMsgCount", "RetServerNoRespCount", "RetServerNAKCount",
    "RetServerBusyCount", "RetBusCharOverrunCount", "RetOverrunErrCount",
    "ClearOverrunCounterFlag", "GetClearPlusStats",
];

fn members(exchange: &Exchange) -> Object {
    let half = |field, direction| Some(message(Adu::parse(exchange.get(field)?)?, direction));
    let halves = Object::new()
        .with("request", half(Field::ModbusRequest, Direction::ToServer))
        .with("response", half(Field::ModbusResponse, Direction::ToClient));
    let id = (!halves.is_empty()).then_some(exchange.id + 1);
    Object::new().with("modbus", halves.with("id", id))
}

fn joined(names: impl IntoIterator<Item = &'static str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    if names.is_empty() { "NONE".into() } else { names.join(" | ") }
}

fn message(adu: Adu, direction: Direction) -> Object {
    let access = [
        adu.reads().then_some("READ"),
        adu.writes().then_some("WRITE"),
        adu.table().map(|table| match table {
            Table::Discretes => "DISCRETES",
            Table::Coils => "COILS",
            Table::Input => "INPUT",
            Table::Holding => "HOLDING",
        }),
        matches!(adu.code, 5 | 6).then_some("SINGLE | WRITE_SINGLE"),
        matches!(adu.code, 15 | 16 | 23).then_some("MULTIPLE | WRITE_MULTIPLE"),
    ];
    let category = adu.category().map(|category| match category {
        Category::Assigned => "PUBLIC_ASSIGNED",
        Category::Unassigned => "PUBLIC_UNASSIGNED",
        Category::User => "USER_DEFINED",
        Category::Reserved => "RESERVED",
    });
    let faults = adu.faults(direction).map(|fault| match fault {
        Fault::Value => "DATA_VALUE",
        Fault::Length => "DATA_LENGTH",
        Fault::ExceptionCode => "EXC_CODE",
        Fault::FunctionCode => "FUNC_CODE",
        Fault::ProtocolId => "PROTO_ID",
    });
    let function = name(adu.function(), 1, FUNCTIONS);
    let function = function.or((adu.function() == ENCAPSULATED).then_some("MEI"));
    data(adu, direction)
        .unwrap_or_else(|| Object::new().with("data", escaped(adu.data)))
        .with("transaction_id", adu.transaction)
        .with("protocol_id", adu.protocol)
        .with("unit_id", adu.unit)
        .with("function_raw", adu.code)
        .with("function_code", function.unwrap_or("Unknown"))
        .with("access_type", joined(access.into_iter().flatten()))
        .with("category", joined(category))
        .with("error_flags", joined(faults))
}

/// `None` if it has no known layout.
fn data(adu: Adu, direction: Direction) -> Option<Object> {
    let coded = |raw: u16, code: &str| Object::new().with("raw", raw).with("code", code);
    let span = |it: Span| Object::new().with("address", it.address).with("quantity", it.quantity);
    let words = |names: &[&str]| {
        names.iter().enumerate().fold(Object::new(), |all, (at, name)| all.with(name, adu.word(at)))
    };
    let (name, value) = match (adu.code, direction) {
        (_, Direction::ToClient) if adu.is_exception() => {
            let raw = u16::from(*adu.data.first()?);
            ("exception", coded(raw, name(raw, 1, EXCEPTIONS).unwrap_or("Unknown")))
        }
        (DIAGNOSTICS, _) => {
            let raw = adu.subfunction()?;
            let code = name(raw, 0, DIAGNOSES).unwrap_or("Reserved");
            ("diagnostic", coded(raw, code).with("data", escaped(&adu.data[2..])))
        }
        (ENCAPSULATED, _) => {
            let raw = adu.subfunction()?;
            let code = name(raw, 13, &["CANOpenGenRefReqResp", "RdDevId"]).unwrap_or("Unknown");
            ("mei", coded(raw, code).with("data", escaped(&adu.data[1..])))
        }
        (MASK_WRITE, _) => ("write", words(&["address", "and_mask", "or_mask"])),
        (5 | 6, _) | (15 | 16, Direction::ToClient) => ("write", words(&["address", "data"])),
        (_, Direction::ToClient) if adu.reads() => {
            ("read", Object::new().with("data", escaped(adu.data.get(1..)?)))
        }
        _ => {
            let write = adu.written().map(|(it, values)| span(it).with("data", escaped(values)));
            let both = Object::new().with("read", adu.read().map(span)).with("write", write);
            return (!both.is_empty()).then_some(both);
        }
    };
    Some(Object::new().with(name, value))
}
