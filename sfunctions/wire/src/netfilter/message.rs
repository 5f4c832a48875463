//! The messages of `linux/netfilter/nfnetlink_queue.h`. Netlink's own fields are in this machine's
//! byte order, and netfilter's in the network's.

use std::iter;

use libc::c_int;

use super::Held;

const NETLINK_HEADER: usize = 16;
/// With netfilter's: a family, a version and the queue.
const HEADERS: usize = NETLINK_HEADER + 4;
const ATTRIBUTE_HEADER: usize = 4;

pub(super) enum Incoming<'a> {
    Packet(Packet<'a>),
    /// Of a request: zero, or an error's number.
    Outcome(c_int),
}

pub(super) struct Packet<'a> {
    pub held: Held,
    pub bytes: &'a [u8],
    /// The indexes of its interfaces, as far as it has any at its hook.
    pub input: Option<u32>,
    pub output: Option<u32>,
    pub is_cut: bool,
    pub is_unsegmented: bool,
    pub is_unsummed: bool,
}

const fn kind_of(message: c_int) -> u16 {
    (libc::NFNL_SUBSYS_QUEUE << 8 | message) as u16
}

fn write(out: &mut Vec<u8>, kind: u16, flags: c_int, queue: u16, attributes: &[(c_int, &[u8])]) {
    let start = out.len();
    out.extend([0; 4]);
    out.extend(kind.to_ne_bytes());
    out.extend(((libc::NLM_F_REQUEST | flags) as u16).to_ne_bytes());
    // A sequence number, a sender, a family and a version.
    out.extend([0; 10]);
    out.extend(queue.to_be_bytes());
    for &(name, value) in attributes {
        out.extend(((ATTRIBUTE_HEADER + value.len()) as u16).to_ne_bytes());
        out.extend((name as u16).to_ne_bytes());
        out.extend(value);
        out.resize(out.len().next_multiple_of(4), 0);
    }
    let len = (out.len() - start) as u32;
    out[start..][..4].copy_from_slice(&len.to_ne_bytes());
}

fn configuration(queue: u16, flags: c_int, attributes: &[(c_int, &[u8])]) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out, kind_of(libc::NFQNL_MSG_CONFIG), flags, queue, attributes);
    out
}

/// Takes a queue, which hands over nothing before [`start`]. It is always answered.
pub(super) fn bind(queue: u16, fails_open: bool, takes_gso: bool) -> Vec<u8> {
    let (open, gso) = (libc::NFQA_CFG_F_FAIL_OPEN, libc::NFQA_CFG_F_GSO);
    let flags = (c_int::from(fails_open) * open) | (c_int::from(takes_gso) * gso);
    let attributes: [(_, &[u8]); 3] = [
        (libc::NFQA_CFG_CMD, &[libc::NFQNL_CFG_CMD_BIND as u8, 0, 0, 0]),
        (libc::NFQA_CFG_MASK, &(open | gso).to_be_bytes()),
        (libc::NFQA_CFG_FLAGS, &flags.to_be_bytes()),
    ];
    configuration(queue, libc::NLM_F_ACK, &attributes)
}

pub(super) fn start(queue: u16, length: u32) -> Vec<u8> {
    let whole_packets = [0, 0, 0xff, 0xff, libc::NFQNL_COPY_PACKET as u8];
    [limit(queue, length), configuration(queue, 0, &[(libc::NFQA_CFG_PARAMS, &whole_packets)])]
        .concat()
}

/// On the packets that wait for a verdict.
pub(super) fn limit(queue: u16, length: u32) -> Vec<u8> {
    configuration(queue, 0, &[(libc::NFQA_CFG_QUEUE_MAXLEN, &length.to_be_bytes())])
}

pub(super) fn write_verdict(out: &mut Vec<u8>, held: Held, verdict: u32, mark: Option<u32>) {
    let header = (u64::from(verdict) << 32 | u64::from(held.id)).to_be_bytes();
    let attributes: [(_, &[u8]); 2] =
        [(libc::NFQA_VERDICT_HDR, &header), (libc::NFQA_MARK, &mark.unwrap_or(0).to_be_bytes())];
    let attributes = &attributes[..1 + usize::from(mark.is_some())];
    write(out, kind_of(libc::NFQNL_MSG_VERDICT), 0, held.queue, attributes);
}

fn attributes(mut rest: &[u8]) -> impl Iterator<Item = (c_int, &[u8])> {
    iter::from_fn(move || {
        let &[a, b, c, d] = rest.first_chunk()?;
        let (len, name) = (usize::from(u16::from_ne_bytes([a, b])), u16::from_ne_bytes([c, d]));
        let value = rest.get(ATTRIBUTE_HEADER..len)?;
        rest = rest.get(len.next_multiple_of(4)..).unwrap_or_default();
        Some((c_int::from(name) & libc::NLA_TYPE_MASK, value))
    })
}

/// The kernel puts one message in a datagram.
pub(super) fn read(message: &[u8]) -> Option<Incoming<'_>> {
    let (headers, body) = message.split_first_chunk::<HEADERS>()?;
    let kind = u16::from_ne_bytes([headers[4], headers[5]]);
    let &last @ [.., high, low] = headers.last_chunk::<4>()?;
    if kind == libc::NLMSG_ERROR as u16 {
        return Some(Incoming::Outcome(c_int::from_ne_bytes(last).wrapping_neg()));
    }
    let (mut id, mut input, mut output, mut bytes) = (None, None, None, &[][..]);
    let (mut mark, mut info, mut is_cut) = (0, 0, false);
    for (name, value) in attributes(body) {
        let word = value.first_chunk().copied().map(u32::from_be_bytes);
        match name {
            libc::NFQA_PACKET_HDR => id = word,
            libc::NFQA_MARK => mark = word?,
            libc::NFQA_IFINDEX_INDEV => input = word,
            libc::NFQA_IFINDEX_OUTDEV => output = word,
            libc::NFQA_SKB_INFO => info = word? as c_int,
            libc::NFQA_CAP_LEN => is_cut = true,
            libc::NFQA_PAYLOAD => bytes = value,
            _ => {}
        }
    }
    let id = id.filter(|_| kind == kind_of(libc::NFQNL_MSG_PACKET))?;
    Some(Incoming::Packet(Packet {
        held: Held { queue: u16::from_be_bytes([high, low]), id, mark },
        bytes,
        input,
        output,
        is_cut,
        is_unsegmented: info & libc::NFQA_SKB_GSO != 0,
        is_unsummed: info & libc::NFQA_SKB_CSUMNOTREADY != 0,
    }))
}
