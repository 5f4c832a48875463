//! Header compression, RFC 7541. The tables and the Huffman code are a library's. Its reader of
//! blocks is not used, since that needs them whole and panics on one that is cut short.

use httlib_hpack::table::Table;
use httlib_huffman::DecoderSpeed;

use crate::bytes::release;
use crate::scratch::Scratch;

/// The largest that browsers allow.
const LARGEST_TABLE: u32 = 64 << 10;
/// Of a name or a value as it is sent.
const LONGEST_STRING: usize = 128 << 10;
/// Two bytes could otherwise have the whole table copied.
const LONGEST_REUSED_NAME: usize = 512;

pub(super) enum Item<'a> {
    Header {
        name: &'a [u8],
        value: &'a [u8],
        /// How many bytes stood for it.
        sent: usize,
    },
    SizeUpdate(u32),
    /// A header that the table lacks, or one that cannot be read and takes the rest of its block.
    Unreadable,
}

enum Stop {
    Short,
    Malformed,
}

#[derive(Default)]
pub(super) struct Hpack {
    table: Option<Box<Table<'static>>>,
    /// The start of a header whose rest is yet to come.
    pending: Vec<u8>,
    is_broken: bool,
}

impl Hpack {
    pub fn held(&self) -> usize {
        let table = self
            .table
            .as_ref()
            .map_or(0, |table| size_of::<Table>() + 2 * table.dynamic_size() as usize);
        table + 2 * self.pending.len()
    }

    /// Takes the next bytes of a block, cut anywhere.
    pub fn push(&mut self, bytes: &[u8], mut found: impl FnMut(Item)) {
        if self.is_broken {
            return;
        }
        let table = self.table.get_or_insert_default();
        self.pending.extend_from_slice(bytes);
        let mut rest = &self.pending[..];
        let stop = loop {
            match read_item(table, rest, &mut found) {
                Ok(after) => rest = after,
                Err(stop) => break stop,
            }
        };
        self.pending.drain(..self.pending.len() - rest.len());
        if matches!(stop, Stop::Malformed) {
            self.lose();
            found(Item::Unreadable);
        }
    }

    /// The rest of the block cannot be read. What it adds to the table would shift all older
    /// entries, so those are forgotten: later headers are then missing, but never wrong.
    pub fn lose(&mut self) {
        if let Some(table) = &mut self.table {
            let size = table.max_dynamic_size();
            table.update_max_dynamic_size(0);
            table.update_max_dynamic_size(size);
        }
        self.pending.clear();
        self.is_broken = true;
    }

    /// Returns whether the block was read to its end.
    pub fn end_block(&mut self) -> bool {
        if !self.pending.is_empty() {
            self.lose();
        }
        release(&mut self.pending);
        !std::mem::take(&mut self.is_broken)
    }
}

/// Reads one representation if it is all there, and returns what follows it.
fn read_item<'a>(
    table: &mut Table,
    mut rest: &'a [u8],
    found: &mut impl FnMut(Item),
) -> Result<&'a [u8], Stop> {
    let available = rest.len();
    match *rest.first().ok_or(Stop::Short)? {
        0x80.. => found(match table.get(integer(&mut rest, 7)?) {
            Some((name, value)) => Item::Header { name, value, sent: available - rest.len() },
            None => Item::Unreadable,
        }),
        0x20..0x40 => {
            let size = integer(&mut rest, 5)?;
            table.update_max_dynamic_size(size.min(LARGEST_TABLE));
            found(Item::SizeUpdate(size));
        }
        first => {
            let is_kept = first >= 0x40;
            let index = integer(&mut rest, if is_kept { 6 } else { 4 })?;
            let own_name = if index == 0 { Some(Literal::read(&mut rest)?) } else { None };
            let own_value = Literal::read(&mut rest)?;
            let (mut name, mut value) = (Scratch::new(), Scratch::new());
            match (own_name, table.get(index)) {
                (Some(own), _) => own.decode(&mut name)?,
                (None, Some((known, _))) => name.extend(known.iter().take(LONGEST_REUSED_NAME)),
                (None, None) => found(Item::Unreadable),
            }
            own_value.decode(&mut value)?;
            found(Item::Header { name: &name, value: &value, sent: available - rest.len() });
            if is_kept {
                table.insert(name.to_vec(), value.to_vec());
            }
        }
    }
    Ok(rest)
}

fn integer(rest: &mut &[u8], prefix_bits: u32) -> Result<u32, Stop> {
    let mut next = || rest.split_off_first().map(|&byte| u64::from(byte)).ok_or(Stop::Short);
    let full = (1 << prefix_bits) - 1;
    let mut number = next()? & full;
    if number < full {
        return Ok(number as u32);
    }
    for shift in (0..64 - 7).step_by(7) {
        let byte = next()?;
        number += (byte & 0x7f) << shift;
        if byte < 0x80 {
            return number.try_into().map_err(|_| Stop::Malformed);
        }
    }
    Err(Stop::Malformed)
}

struct Literal<'a> {
    bytes: &'a [u8],
    is_coded: bool,
}

impl<'a> Literal<'a> {
    fn read(rest: &mut &'a [u8]) -> Result<Self, Stop> {
        let is_coded = rest.first().is_some_and(|&byte| byte >= 0x80);
        match integer(rest, 7)? as usize {
            len @ ..=LONGEST_STRING => {
                Ok(Self { bytes: rest.split_off(..len).ok_or(Stop::Short)?, is_coded })
            }
            _ => Err(Stop::Malformed),
        }
    }

    fn decode(&self, out: &mut Vec<u8>) -> Result<(), Stop> {
        if self.is_coded {
            return httlib_huffman::decode(self.bytes, out, DecoderSpeed::FiveBits)
                .map_err(|_| Stop::Malformed);
        }
        out.extend_from_slice(self.bytes);
        Ok(())
    }
}
