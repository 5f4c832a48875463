//! The pcapng format: sections of blocks, each section with its own byte order and interfaces.

use crate::error::Cause;
use crate::format::{Order, SECOND, Step, frame_len};
use crate::{MIN_BUFFER, Record};

const SECTION: u32 = 0x0a0d_0d0a;
const INTERFACE: u32 = 1;
const OBSOLETE_PACKET: u32 = 2;
const SIMPLE_PACKET: u32 = 3;
const ENHANCED_PACKET: u32 = 6;

const BYTE_ORDER_MAGIC: u32 = 0x1a2b_3c4d;
/// A block's type and length lie before its body, and the length again after it.
const BODY_AT: usize = 8;
const EMPTY_BLOCK_LEN: usize = 12;
const MAX_INTERFACES: usize = 1 << 16;

const TOO_SHORT: Cause = Cause::Damaged("a block is too short for its contents");

#[derive(Default)]
pub(crate) struct Pcapng {
    order: Order,
    interfaces: Vec<Interface>,
    /// Of the latest packet. A simple packet block has no time, and takes this one.
    time: u64,
}

struct Interface {
    link: u32,
    snap_len: u32,
    ticks_per_second: u128,
    /// Nanoseconds per tick, if that is a whole number: it saves a wide division per packet.
    tick: Option<u64>,
    offset_seconds: i64,
}

impl Pcapng {
    pub fn detect(magic: [u8; 4]) -> Option<Self> {
        Order::of(&magic, SECTION).map(|_| Self::default())
    }

    pub fn step(&mut self, bytes: &[u8]) -> Result<Step, Cause> {
        if bytes.len() < EMPTY_BLOCK_LEN {
            return Ok(Step::More);
        }
        // A section's type reads the same in either order.
        let kind = self.order.u32(bytes, 0);
        if kind == SECTION {
            self.order = Order::of(&bytes[BODY_AT..], BYTE_ORDER_MAGIC)
                .ok_or(Cause::Damaged("a section header names no byte order"))?;
        }
        let len = self.order.u32(bytes, 4) as usize;
        if len < EMPTY_BLOCK_LEN || len & 3 != 0 {
            return Err(Cause::Damaged("a block has an impossible length"));
        }
        // Of a huge block only the start is read: what follows the longest frame is options.
        let Some(block) = bytes.get(..len.min(MIN_BUFFER)) else { return Ok(Step::More) };
        if block.len() == len && self.order.u32(block, len - 4) as usize != len {
            return Err(Cause::Damaged("the two lengths of a block differ"));
        }
        let body = &block[BODY_AT..block.len() - 4];
        let mut record = None;
        match kind {
            SECTION => self.section(body)?,
            INTERFACE => self.describe_interface(body)?,
            ENHANCED_PACKET | OBSOLETE_PACKET => record = Some(self.packet(kind, body)?),
            SIMPLE_PACKET => record = Some(self.simple_packet(body)?),
            _ => {}
        }
        Ok(Step::Block { len, record })
    }

    fn section(&mut self, body: &[u8]) -> Result<(), Cause> {
        let fixed = body.get(..16).ok_or(TOO_SHORT)?;
        let (major, minor) = (self.order.u16(fixed, 4), self.order.u16(fixed, 6));
        if major != 1 {
            return Err(Cause::Version(major, minor));
        }
        self.interfaces.clear();
        Ok(())
    }

    fn describe_interface(&mut self, body: &[u8]) -> Result<(), Cause> {
        if self.interfaces.len() == MAX_INTERFACES {
            return Err(Cause::Damaged("a section has more than 65,536 interfaces"));
        }
        self.interfaces.push(Interface::parse(self.order, body)?);
        Ok(())
    }

    fn packet(&mut self, kind: u32, body: &[u8]) -> Result<Record, Cause> {
        let (fixed, data) = body.split_at_checked(20).ok_or(TOO_SHORT)?;
        let [id, high, low, len, wire_len] = [0, 4, 8, 12, 16].map(|at| self.order.u32(fixed, at));
        let id = if kind == OBSOLETE_PACKET { self.order.u16(fixed, 0).into() } else { id };
        if frame_len(len)? > data.len() {
            return Err(TOO_SHORT);
        }
        let interface = self.interface(id)?;
        let (link, time) = (interface.link, interface.time(u64::from(high) << 32 | u64::from(low)));
        self.time = time;
        let at = (BODY_AT + fixed.len()) as u32;
        Ok(Record { at, len, wire_len: wire_len.max(len), link, time })
    }

    fn simple_packet(&self, body: &[u8]) -> Result<Record, Cause> {
        let (fixed, data) = body.split_at_checked(4).ok_or(TOO_SHORT)?;
        let (interface, wire_len) = (self.interface(0)?, self.order.u32(fixed, 0));
        let len = wire_len.min(interface.snap_len);
        if frame_len(len)? > data.len() {
            return Err(TOO_SHORT);
        }
        let at = (BODY_AT + fixed.len()) as u32;
        Ok(Record { at, len, wire_len, link: interface.link, time: self.time })
    }

    fn interface(&self, id: u32) -> Result<&Interface, Cause> {
        self.interfaces.get(id as usize).ok_or(Cause::UnknownInterface(id))
    }
}

impl Interface {
    fn parse(order: Order, body: &[u8]) -> Result<Self, Cause> {
        const END: u16 = 0;
        const TIME_RESOLUTION: u16 = 9;
        const TIME_OFFSET: u16 = 14;
        const BINARY: u8 = 0x80;

        let (fixed, mut options) = body.split_at_checked(8).ok_or(TOO_SHORT)?;
        let (mut ticks_per_second, mut offset_seconds) = (1_000_000, 0);
        while let Some((head, rest)) = options.split_at_checked(4) {
            let value = rest.get(..order.u16(head, 2).into()).ok_or(TOO_SHORT)?;
            match (order.u16(head, 0), value) {
                (END, _) => break,
                (TIME_RESOLUTION, &[power]) => {
                    let base: u128 = if power & BINARY == 0 { 10 } else { 2 };
                    ticks_per_second = base.saturating_pow((power & !BINARY).into());
                }
                (TIME_OFFSET, _) if value.len() == 8 => offset_seconds = order.i64(value, 0),
                _ => {}
            }
            options = rest.get(value.len().next_multiple_of(4)..).unwrap_or_default();
        }
        let tick = u128::from(SECOND) / ticks_per_second;
        Ok(Self {
            link: order.u16(fixed, 0).into(),
            snap_len: Some(order.u32(fixed, 4)).filter(|&len| len > 0).unwrap_or(u32::MAX),
            ticks_per_second,
            tick: (tick * ticks_per_second == SECOND.into()).then_some(tick as u64),
            offset_seconds,
        })
    }

    /// Clamped to what a record can hold.
    fn time(&self, ticks: u64) -> u64 {
        let nanoseconds = match self.tick {
            Some(tick) => u128::from(ticks) * u128::from(tick),
            None => u128::from(ticks) * u128::from(SECOND) / self.ticks_per_second,
        };
        let time = nanoseconds as i128 + i128::from(self.offset_seconds) * i128::from(SECOND);
        time.clamp(0, u64::MAX.into()) as u64
    }
}
