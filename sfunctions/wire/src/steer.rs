//! The classic BPF programs that say which frames are received, and in which ring.

use libc::{
    BPF_A, BPF_ABS, BPF_ADD, BPF_ALU, BPF_B, BPF_H, BPF_IMM, BPF_IND, BPF_JEQ, BPF_JMP, BPF_JSET,
    BPF_LD, BPF_LDX, BPF_MEM, BPF_MISC, BPF_RET, BPF_RSH, BPF_ST, BPF_TAX, BPF_TXA, BPF_W, BPF_X,
    SKF_AD_OFF, SKF_AD_PKTTYPE, SKF_AD_PROTOCOL, sock_filter,
};

const TCP: u32 = libc::IPPROTO_TCP as u32;
const OUTGOING: u32 = libc::PACKET_OUTGOING as u32;
/// The word of scratch memory that holds the sum so far.
const SUM: u32 = 0;

type Code = Vec<sock_filter>;

pub(crate) fn accept_none() -> Code {
    op(BPF_RET, 0)
}

pub(crate) fn accept_all() -> Code {
    op(BPF_RET, u32::MAX)
}

pub(crate) fn accept_incoming() -> Code {
    [load_metadata(SKF_AD_PKTTYPE), when(OUTGOING, accept_none()), accept_all()].concat()
}

pub(crate) fn accept_incoming_of(ether_type: u16) -> Code {
    let incoming = when(ether_type.into(), accept_incoming());
    [load_metadata(SKF_AD_PROTOCOL), incoming, accept_none()].concat()
}

/// Hashes the addresses and, of unfragmented TCP, the ports, alike for both directions.
///
/// The kernel's own hash would let a flow overtake itself: it may come from the sender's socket,
/// which changes it after a timeout. Other protocols go without their ports for the same reason,
/// since they mix whole datagrams with fragments.
pub(crate) fn ring_of_flow(link_header_len: u32) -> Code {
    // X is the offset of the header at hand. Only an outgoing frame starts with its link header.
    let start = [
        op(BPF_LDX | BPF_IMM, 0),
        load_metadata(SKF_AD_PKTTYPE),
        when(OUTGOING, op(BPF_LDX | BPF_IMM, link_header_len)),
        load_metadata(SKF_AD_PROTOCOL),
    ];
    let skip_tag = [advance(4), load(BPF_H, -2)].concat();
    let tags = [0x88a8, 0x8100, 0x8100].map(|kind| when(kind, skip_tag.clone()));
    [start.concat(), tags.concat(), when(0x0800, ipv4()), when(0x86dd, ipv6()), op(BPF_RET, 0)]
        .concat()
}

fn ipv4() -> Code {
    let skip_header = [
        load(BPF_B, 0),
        op(BPF_ALU | libc::BPF_AND, 0xf),
        op(BPF_ALU | libc::BPF_LSH, 2),
        op(BPF_ALU | BPF_ADD | BPF_X, 0),
        op(BPF_MISC | BPF_TAX, 0),
    ];
    let tcp = [skip_header.concat(), add(BPF_H, [0, 2])].concat();
    let whole = [load(BPF_B, 9), when(TCP, tcp)].concat();
    let unless_fragment = jump(BPF_JSET, 0x3fff, whole.len(), 0);
    [clear_sum(), add(BPF_W, [12, 16]), load(BPF_H, 6), unless_fragment, whole, finish()].concat()
}

fn ipv6() -> Code {
    let addresses = add(BPF_W, (8..40).step_by(4));
    [clear_sum(), addresses, load(BPF_B, 6), when(TCP, add(BPF_H, [40, 42])), finish()].concat()
}

fn clear_sum() -> Code {
    [op(BPF_LD | BPF_IMM, 0), op(BPF_ST, SUM)].concat()
}

/// Adds fields to the sum. Addition needs X, which meanwhile waits in scratch memory.
fn add(size: u32, offsets: impl IntoIterator<Item = i32>) -> Code {
    const OFFSET: u32 = 1;
    let add_one = |offset| {
        [
            op(libc::BPF_STX, OFFSET),
            load(size, offset),
            op(BPF_LDX | BPF_MEM, SUM),
            op(BPF_ALU | BPF_ADD | BPF_X, 0),
            op(BPF_ST, SUM),
            op(BPF_LDX | BPF_MEM, OFFSET),
        ]
        .concat()
    };
    offsets.into_iter().flat_map(add_one).collect()
}

/// The kernel takes the result modulo the number of rings, so its low bits must be well mixed.
fn finish() -> Code {
    let golden_ratio = op(BPF_ALU | libc::BPF_MUL, 0x9e37_79b1);
    [op(BPF_LD | BPF_MEM, SUM), golden_ratio, op(BPF_ALU | BPF_RSH, 20), op(BPF_RET | BPF_A, 0)]
        .concat()
}

fn advance(bytes: u32) -> Code {
    [op(BPF_MISC | BPF_TXA, 0), op(BPF_ALU | BPF_ADD, bytes), op(BPF_MISC | BPF_TAX, 0)].concat()
}

fn load(size: u32, offset: i32) -> Code {
    op(BPF_LD | size | BPF_IND, offset as u32)
}

fn load_metadata(field: i32) -> Code {
    op(BPF_LD | BPF_W | BPF_ABS, (SKF_AD_OFF + field) as u32)
}

fn when(accumulator: u32, then: Code) -> Code {
    [jump(BPF_JEQ, accumulator, 0, then.len()), then].concat()
}

fn jump(test: u32, k: u32, if_so: usize, if_not: usize) -> Code {
    let short = |distance| u8::try_from(distance).expect("these programs are short");
    vec![sock_filter { code: (BPF_JMP | test) as u16, jt: short(if_so), jf: short(if_not), k }]
}

fn op(code: u32, k: u32) -> Code {
    vec![sock_filter { code: code as u16, jt: 0, jf: 0, k }]
}
