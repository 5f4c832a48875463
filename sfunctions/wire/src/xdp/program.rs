//! The XDP program, which hands each frame to the socket of its queue.
//!
//! It is attached by a BPF link, which ends with its descriptor, however the process ends.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::c_int;

use crate::socket::{Socket, checked};

const MAP_CREATE: c_int = 0;
const MAP_UPDATE_ELEM: c_int = 2;
const PROG_LOAD: c_int = 5;
const LINK_CREATE: c_int = 28;
const MAP_TYPE_XSKMAP: u32 = 17;
const PROG_TYPE_XDP: u32 = 6;
const ATTACH_TYPE_XDP: u32 = 37;

/// Where the program runs. The numbers are the flags that ask for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// In the network stack, which works with any driver.
    Generic = 1 << 1,
    Driver = 1 << 2,
}

#[repr(C)]
struct Instruction {
    code: u8,
    registers: u8,
    offset: i16,
    constant: i32,
}

/// `return bpf_redirect_map(sockets, context->rx_queue_index, XDP_DROP)`: the last is for a queue
/// without a socket. With a lease, `if (bpf_ktime_get_ns() >= lease->until) return XDP_PASS` comes first.
fn redirection(sockets: c_int, lease: Option<c_int>) -> Vec<Instruction> {
    const LOAD_DOUBLE_WORD: u8 = 0x79;
    const MOVE: u8 = 0xbf;
    const JUMP_IF_BELOW: u8 = 0xad;
    const IS_MAP_VALUE: u8 = 2;
    const XDP_PASS: i32 = 2;
    const KTIME_GET_NS: i32 = 5;
    const LOAD_WORD: u8 = 0x61;
    const LOAD_WIDE_CONSTANT: u8 = 0x18;
    const MOVE_CONSTANT: u8 = 0xb7;
    const CALL: u8 = 0x85;
    const EXIT: u8 = 0x95;
    const RX_QUEUE_INDEX: i16 = 16;
    const IS_MAP: u8 = 1;
    const XDP_DROP: i32 = 1;
    const REDIRECT_MAP: i32 = 51;
    let op = |code, to: u8, from: u8, offset, constant| {
        let registers =
            if cfg!(target_endian = "little") { from << 4 | to } else { to << 4 | from };
        Instruction { code, registers, offset, constant }
    };
    let gate = lease.map(|lease| {
        [
            op(MOVE, 6, 1, 0, 0),
            op(CALL, 0, 0, 0, KTIME_GET_NS),
            op(LOAD_WIDE_CONSTANT, 1, IS_MAP_VALUE, 0, lease),
            // The offset within the value.
            op(0, 0, 0, 0, 0),
            op(LOAD_DOUBLE_WORD, 2, 1, 0, 0),
            op(MOVE, 1, 6, 0, 0),
            op(JUMP_IF_BELOW, 0, 2, 2, 0),
            op(MOVE_CONSTANT, 0, 0, 0, XDP_PASS),
            op(EXIT, 0, 0, 0, 0),
        ]
    });
    let redirect = [
        op(LOAD_WORD, 2, 1, RX_QUEUE_INDEX, 0),
        op(LOAD_WIDE_CONSTANT, 1, IS_MAP, 0, sockets),
        // The upper half of that constant.
        op(0, 0, 0, 0, 0),
        op(MOVE_CONSTANT, 3, 0, 0, XDP_DROP),
        op(CALL, 0, 0, 0, REDIRECT_MAP),
        op(EXIT, 0, 0, 0, 0),
    ];
    gate.into_iter().flatten().chain(redirect).collect()
}

/// The start of `bpf_attr` for each command.
#[repr(C)]
struct Update {
    map: u32,
    padding: u32,
    key: u64,
    value: u64,
}

#[repr(C)]
struct Load {
    kind: u32,
    len: u32,
    instructions: u64,
    licence: u64,
    log_and_flags: [u32; 6],
    name: [u8; 16],
}

/// # Safety
/// The attributes must be those of the command, and what they point to must be readable.
unsafe fn bpf<T>(command: c_int, attributes: T) -> io::Result<c_int> {
    // SAFETY: the caller vouches for them, and these commands write nothing back.
    let result =
        unsafe { libc::syscall(libc::SYS_bpf, command, &raw const attributes, size_of::<T>()) };
    Ok(checked(result)? as c_int)
}

/// # Safety
/// The same, and the command must return a descriptor.
unsafe fn make<T>(command: c_int, attributes: T) -> io::Result<OwnedFd> {
    // SAFETY: nothing else owns a new descriptor.
    unsafe { Ok(OwnedFd::from_raw_fd(bpf(command, attributes)?)) }
}

pub(super) struct Program {
    code: OwnedFd,
    sockets: OwnedFd,
}

impl Program {
    pub fn load(queues: u32, lease: Option<&OwnedFd>) -> io::Result<Self> {
        // SAFETY: a map's attributes are its type, the sizes of key and value, and its length.
        let sockets = unsafe { make(MAP_CREATE, [MAP_TYPE_XSKMAP, 4, 4, queues]) }?;
        let instructions = redirection(sockets.as_raw_fd(), lease.map(AsRawFd::as_raw_fd));
        let load = Load {
            kind: PROG_TYPE_XDP,
            len: instructions.len() as u32,
            instructions: instructions.as_ptr() as u64,
            licence: c"Apache-2.0".as_ptr() as u64,
            log_and_flags: [0; 6],
            name: *b"pass_engine\0\0\0\0\0",
        };
        // SAFETY: the instructions and the licence outlive the call.
        Ok(Self { code: unsafe { make(PROG_LOAD, load) }?, sockets })
    }

    pub fn serve(&self, queue: u32, socket: &Socket) -> io::Result<()> {
        let socket = socket.raw();
        let (key, value) = (&raw const queue as u64, &raw const socket as u64);
        let update = Update { map: self.sockets.as_raw_fd() as u32, padding: 0, key, value };
        // SAFETY: key and value have four bytes each, and outlive the call.
        unsafe { bpf(MAP_UPDATE_ELEM, update) }.map(drop)
    }

    /// The link, which also keeps the program and its map.
    pub fn attach(&self, interface: c_int, hook: Hook) -> io::Result<OwnedFd> {
        let code = self.code.as_raw_fd() as u32;
        // SAFETY: a link's attributes are its program, its interface, its type and flags.
        unsafe { make(LINK_CREATE, [code, interface as u32, ATTACH_TYPE_XDP, hook as u32]) }
    }
}
