//! Conditions, written as a rule would have them.

use std::fmt::Write;
use std::net::IpAddr;

use pass_app::Role;
use pass_decode::{Direction, protocol_name};
use pass_rules::{
    Ask, Bits, BitsMode, Buffer, ByteOperator, Carrier, Comparison, Content, Encoding, Expr,
    FlowintValue, Gate, Lookup, Operand, PacketCheck, PacketNumber, Read, Regex, Relation, Rule,
    StreamSide, Test, Threshold, ThresholdKind, ThresholdTrack,
};

use crate::conditions::Condition;

/// Of a list of addresses or ports.
const LISTED_MEMBERS: usize = 6;
pub(crate) const ENDS: [&str; 2] = ["source", "destination"];
pub(crate) const TCP_FLAGS: &str = "FSRPAUEC";

/// Printable ASCII and nothing else, since these bytes may be an attacker's.
pub(crate) fn bytes(bytes: &[u8]) -> String {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !b"|\";\\".contains(byte);
    let mut text = String::new();
    for run in bytes.chunk_by(|one, other| is_plain(one) == is_plain(other)) {
        if is_plain(&run[0]) {
            text.extend(run.iter().copied().map(char::from));
        } else {
            let digits: Vec<_> = run.iter().map(|byte| format!("{byte:02x}")).collect();
            let _ = write!(text, "|{}|", digits.join(" "));
        }
    }
    text
}

pub(crate) fn condition(condition: Condition, rule: &Rule) -> String {
    let (header, flow) = (&rule.header, &rule.flow);
    match condition {
        Condition::Carrier => carrier(header.carrier),
        Condition::App => header.app.unwrap_or_default().to_string(),
        Condition::Direction => format!("flow:{}", direction(flow.direction.unwrap_or_default())),
        Condition::Address(end) => format!("{} {}", ENDS[end], addresses(&header.addresses[end])),
        Condition::Port(end) => format!("{} port {}", ENDS[end], ports(&header.ports[end])),
        Condition::Reputation(index) => format!("iprep:{}", rule.reputations[index].category),
        Condition::Buffer(part) => match rule.parts[part].buffer {
            buffer @ Buffer::Field(field) => match field.role() {
                Role::Event(_) => format!("app-layer-event:{buffer}"),
                Role::Frame(_) => format!("frame:{buffer}"),
                Role::Buffer { .. } => buffer.to_string(),
            },
            buffer => buffer.to_string(),
        },
        Condition::Test(part, index) => test(&rule.parts[part].tests[index]),
        Condition::Lookup(part, index) => lookup(&rule.parts[part].lookups[index]),
        Condition::FileHash(index) => {
            let list = &rule.file.lists[index];
            let not = if list.lookup.ask == Ask::IsSet { "" } else { "!" };
            format!("file{}:{not}{}", format!("{:?}", list.hash).to_lowercase(), list.lookup.name)
        }
        Condition::File => "filestore".into(),
        Condition::Established if flow.established == Some(true) => "flow:established".into(),
        Condition::Established => "flow:not_established".into(),
        Condition::Fragments if flow.rebuilt == Some(true) => "flow:only_frag".into(),
        Condition::Fragments => "flow:no_frag".into(),
        Condition::Check(index) => check(&rule.checks[index]),
        Condition::Whole => "all of these at once".into(),
    }
}

pub(crate) fn protocol(number: u8) -> String {
    protocol_name(number).map_or_else(|| format!("IP protocol {number}"), str::to_lowercase)
}

fn carrier(carrier: Carrier) -> String {
    match carrier {
        Carrier::Number(number) => protocol(number),
        other => format!("{other:?}").to_lowercase(),
    }
}

pub(crate) fn direction(direction: Direction) -> &'static str {
    ["to_server", "to_client"][direction as usize]
}

fn group<T: Copy>(expr: &Expr<T>, range: fn(T, T) -> String) -> String {
    match expr {
        Expr::Any => "any".into(),
        Expr::Range(first, last) => range(*first, *last),
        Expr::Variable(name) => format!("${name}"),
        Expr::Not(inner) => format!("!{}", group(inner, range)),
        Expr::List(members) if members.len() == 1 => group(&members[0], range),
        Expr::List(members) => {
            let mut listed: Vec<_> =
                members.iter().take(LISTED_MEMBERS).map(|member| group(member, range)).collect();
            let more = members.len().saturating_sub(LISTED_MEMBERS);
            listed.extend((more > 0).then(|| format!(" and {more} more")));
            format!("[{}]", listed.join(","))
        }
    }
}

pub(crate) fn addresses(expr: &Expr<IpAddr>) -> String {
    group(expr, |first, last| {
        let bits = |address| match address {
            IpAddr::V4(address) => (u128::from(address.to_bits()), 32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        let ((low, width), (high, _)) = (bits(first), bits(last));
        let host = low ^ high;
        match host.count_ones() {
            0 => first.to_string(),
            ones if ones == host.trailing_ones() && low & host == 0 => {
                format!("{first}/{}", width - ones)
            }
            _ => format!("{first}-{last}"),
        }
    })
}

pub(crate) fn ports(expr: &Expr<u16>) -> String {
    group(expr, |from, to| if from == to { from.to_string() } else { format!("{from}:{to}") })
}

fn not(negated: bool) -> &'static str {
    if negated { "!" } else { "" }
}

fn relative(is_relative: bool) -> &'static str {
    if is_relative { ",relative" } else { "" }
}

fn operand(operand: Operand) -> String {
    match operand {
        Operand::Number(number) => number.to_string(),
        Operand::Register(index) => format!("result{}", index + 1),
    }
}

pub(crate) fn comparison(Comparison { min, max, negated }: Comparison) -> String {
    // A keyword's range ends where its width does.
    let is_open = [u8::MAX.into(), u16::MAX.into(), u32::MAX.into(), u64::MAX].contains(&max);
    let not = not(negated);
    match () {
        () if min == max => format!("{not}{min}"),
        () if is_open && min == 0 => format!("{not}>=0"),
        () if is_open => format!("{not}>{}", min - 1),
        () if min == 0 => format!("{not}<{}", max + 1),
        () => format!("{not}{}<>{}", min - 1, max + 1),
    }
}

fn relation(relation: Relation) -> &'static str {
    ["<", "<=", "=", "!=", ">=", ">"][relation as usize]
}

/// The keywords of `skip` and of `reach`.
pub(crate) fn placing(content: &Content) -> [&'static str; 2] {
    if content.relative { ["distance", "within"] } else { ["offset", "depth"] }
}

fn content(content: &Content) -> String {
    let mut options =
        vec![format!("content:{}\"{}\"", not(content.negated), bytes(&content.bytes))];
    options.extend(content.nocase.then(|| "nocase".into()));
    for (name, value) in placing(content).into_iter().zip([content.skip, content.reach]) {
        options.extend(value.map(|value| format!("{name}:{}", operand(value))));
    }
    options.extend(content.ends_with.then(|| "endswith".into()));
    options.join("; ")
}

fn pcre(regex: &Regex, is_relative: bool, negated: bool) -> String {
    let flags = [
        (regex.caseless, 'i'),
        (regex.dot_all, 's'),
        (regex.multiline, 'm'),
        (regex.extended, 'x'),
        (regex.anchored, 'A'),
        (regex.dollar_end_only, 'E'),
        (regex.ungreedy, 'G'),
        (regex.unlimited, 'O'),
        (is_relative, 'R'),
    ];
    let flags: String = flags.iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag).collect();
    format!("pcre:{}\"/{}/{flags}\"", not(negated), regex.pattern)
}

/// What follows the number of bytes, and any operator and value.
fn place(read: &Read) -> String {
    let encoding = match read.encoding {
        Encoding::BigEndian => "",
        Encoding::LittleEndian => ",little",
        Encoding::Dce => ",dce",
        Encoding::Text(8) => ",string,oct",
        Encoding::Text(10) => ",string,dec",
        Encoding::Text(16) => ",string,hex",
        Encoding::Text(_) => ",string",
    };
    let mask = read.mask.map(|mask| format!(",bitmask {mask:#x}")).unwrap_or_default();
    format!("{}{}{encoding}{mask}", operand(read.offset), relative(read.relative))
}

pub(crate) fn test(test: &Test) -> String {
    let reading = |name, read: &Read| format!("{name}:{},{}", operand(read.bytes), place(read));
    match test {
        Test::Content(it) => content(it),
        Test::Pcre { regex, relative, negated } => pcre(regex, *relative, *negated),
        Test::IsDataAt { at, relative: is_relative, negated, .. } => {
            format!("isdataat:{}{}{}", not(*negated), operand(*at), relative(*is_relative))
        }
        Test::Size(size) => format!("bsize:{}", comparison(*size)),
        Test::Number(number) => format!("value {}", comparison(*number)),
        Test::Predicate(predicate) => format!("{predicate:?}"),
        Test::ByteTest(it) => {
            let operator = match it.operator {
                ByteOperator::Compare(it) => relation(it),
                ByteOperator::And => "&",
                ByteOperator::Xor => "^",
            };
            let (bytes, not, value) = (operand(it.read.bytes), not(it.negated), operand(it.value));
            format!("byte_test:{bytes},{not}{operator},{value},{}", place(&it.read))
        }
        Test::ByteJump(it) => reading("byte_jump", &it.read),
        Test::ByteExtract(it) => reading("byte_extract", &it.read),
        Test::ByteMath(it) => reading("byte_math", &it.read),
        Test::Ber(it) => {
            format!("{}:{:#04x}", if it.enters { "ber_data" } else { "ber_skip" }, it.tag)
        }
        Test::Asn1(_) => "asn1".into(),
        Test::Base64 { then, .. } => {
            let then: Vec<_> = then.iter().map(self::test).collect();
            format!("base64_decode; base64_data; {}", then.join("; "))
        }
    }
}

fn lookup(Lookup { name, ask, .. }: &Lookup) -> String {
    match ask {
        Ask::Score(score) => format!("datarep:{name},{}", comparison(*score)),
        ask => format!("dataset:{},{name}", format!("{ask:?}").to_lowercase()),
    }
}

/// `letters` names the bits from the lowest.
pub(crate) fn letters(bits: u8, letters: &str) -> String {
    let set = letters.chars().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
    if bits == 0 { "0".into() } else { set.map(|(_, letter)| letter).collect() }
}

fn bits(Bits { mode, bits, ignored }: Bits, names: &str) -> String {
    let mode = match mode {
        BitsMode::Exactly => "",
        BitsMode::AllOf => "+",
        BitsMode::AnyOf => "*",
        BitsMode::NotAllOf => "!",
    };
    let ignored =
        if ignored == 0 { String::new() } else { format!(",{}", letters(ignored, names)) };
    format!("{mode}{}{ignored}", letters(bits, names))
}

pub(crate) fn number_keyword(number: PacketNumber) -> &'static str {
    match number {
        PacketNumber::Dsize => "dsize",
        PacketNumber::Ttl => "ttl",
        PacketNumber::Tos => "tos",
        PacketNumber::IpId => "id",
        PacketNumber::IpProtocol => "ip_proto",
        PacketNumber::FragOffset => "fragoffset",
        PacketNumber::TcpSeq => "seq",
        PacketNumber::TcpAck => "ack",
        PacketNumber::TcpWindow => "window",
        PacketNumber::TcpMss => "tcp.mss",
        PacketNumber::IcmpType => "itype",
        PacketNumber::IcmpCode => "icode",
        PacketNumber::IcmpId => "icmp_id",
        PacketNumber::IcmpSeq => "icmp_seq",
        PacketNumber::Icmpv6Mtu => "icmpv6.mtu",
        PacketNumber::FlowAge => "flow.age",
    }
}

fn check(check: &PacketCheck) -> String {
    match *check {
        PacketCheck::Number(number, it) => format!("{}:{}", number_keyword(number), comparison(it)),
        PacketCheck::TcpFlags(flags) => format!("flags:{}", bits(flags, TCP_FLAGS)),
        PacketCheck::FragBits(flags) => format!("fragbits:{}", bits(flags, "     MDR")),
        PacketCheck::IpOption(None) => "ipopts:any".into(),
        PacketCheck::IpOption(Some(kind)) => format!("ipopts (option type {kind})"),
        PacketCheck::SameIp => "sameip".into(),
        PacketCheck::StreamSize(side, size) => {
            let side: &str = match side {
                StreamSide::Client => "client",
                StreamSide::Server => "server",
                StreamSide::Both => "both",
                StreamSide::Either => "either",
            };
            format!("stream_size:{side},{}", comparison(size))
        }
        PacketCheck::DecodeEvent(event) => format!("decode-event:{}", event.name()),
        PacketCheck::FlowEvent(event) => format!("engine-event:{}", event.name()),
        PacketCheck::App { protocol, negated } => {
            let name = protocol.map_or_else(|| "failed".into(), |it| it.to_string());
            format!("app-layer-protocol:{}{name}", not(negated))
        }
    }
}

pub(crate) fn gate(gate: &Gate) -> String {
    let is = |set: bool| if set { "isset" } else { "isnotset" };
    match gate {
        Gate::Flowbit { names, set } => format!("flowbits:{},{}", is(*set), names.join("|")),
        Gate::FlowintSet { name, set } => format!("flowint:{name},{}", is(*set)),
        Gate::Flowint { name, relation: it, value } => match value {
            FlowintValue::Number(value) => format!("flowint:{name},{},{value}", relation(*it)),
            FlowintValue::Named(other) => format!("flowint:{name},{},{other}", relation(*it)),
        },
        Gate::Xbit { name, track, set } => {
            let track = ["ip_src", "ip_dst", "ip_pair"][*track as usize];
            format!("xbits:{},{name},track {track}", is(*set))
        }
    }
}

pub(crate) fn threshold(Threshold { kind, track, count, seconds }: Threshold) -> String {
    let kind = match kind {
        ThresholdKind::Limit => "threshold:type limit,",
        ThresholdKind::Threshold => "threshold:type threshold,",
        ThresholdKind::Both => "threshold:type both,",
        ThresholdKind::DetectionFilter => "detection_filter:",
    };
    let track = match track {
        ThresholdTrack::Source => "by_src",
        ThresholdTrack::Destination => "by_dst",
        ThresholdTrack::Both => "by_both",
        ThresholdTrack::Rule => "by_rule",
        ThresholdTrack::Flow => "by_flow",
    };
    format!("{kind}track {track},count {count},seconds {seconds}")
}

/// `1 byte`, `2 bytes`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or_default() {
        1 => format!("1 {noun}"),
        count if noun.ends_with("ch") => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}
