//! The layout of Modbus messages on TCP, and what makes one valid.

use pass_decode::Direction;

pub const DIAGNOSTICS: u8 = 8;
pub const MASK_WRITE: u8 = 22;
pub const ENCAPSULATED: u8 = 43;
const EXCEPTION: u8 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Discretes,
    Coils,
    Input,
    Holding,
}

impl Table {
    /// The bytes that so many of its items take.
    pub(super) fn size_of(self, quantity: u16) -> usize {
        match self {
            Self::Discretes | Self::Coils => quantity.div_ceil(8).into(),
            Self::Input | Self::Holding => 2 * usize::from(quantity),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Assigned,
    Unassigned,
    User,
    Reserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Value,
    Length,
    ExceptionCode,
    FunctionCode,
    ProtocolId,
}

/// The items that a request reads or writes. Addresses count from zero, as on the wire.
#[derive(Clone, Copy)]
pub struct Span {
    pub address: u16,
    pub quantity: u16,
}

#[derive(Clone, Copy)]
pub struct Adu<'a> {
    pub transaction: u16,
    pub protocol: u16,
    pub unit: u8,
    /// As sent, with the bit that marks an exception.
    pub code: u8,
    pub data: &'a [u8],
}

impl<'a> Adu<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (&[a, b, c, d, _, _, unit, code], data) = bytes.split_first_chunk()?;
        let (transaction, protocol) = (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d]));
        Some(Self { transaction, protocol, unit, code, data })
    }

    pub fn function(self) -> u8 {
        self.code & !EXCEPTION
    }

    pub fn is_exception(self) -> bool {
        self.code & EXCEPTION != 0
    }

    /// Counted in words from the start of the data.
    pub fn word(self, index: usize) -> Option<u16> {
        Some(u16::from_be_bytes(*self.data.get(2 * index..)?.first_chunk()?))
    }

    pub fn subfunction(self) -> Option<u16> {
        match self.code {
            DIAGNOSTICS => self.word(0),
            ENCAPSULATED => self.data.first().map(|&kind| kind.into()),
            _ => None,
        }
    }

    /// After annex A of the specification.
    pub fn category(self) -> Option<Category> {
        Some(match (self.code, self.subfunction()) {
            (0 | EXCEPTION.., _) => return None,
            (DIAGNOSTICS, Some(5..=9 | 19 | 21..)) | (ENCAPSULATED, Some(..13 | 15..)) => {
                Category::Reserved
            }
            (9 | 10 | 13 | 14 | 41 | 42 | 90 | 91 | 125..=127, _) => Category::Reserved,
            (1..=17 | 20..=24 | ENCAPSULATED, _) => Category::Assigned,
            (65..=72 | 100..=110, _) => Category::User,
            _ => Category::Unassigned,
        })
    }

    pub fn table(self) -> Option<Table> {
        match self.code {
            1 | 5 | 15 => Some(Table::Coils),
            2 => Some(Table::Discretes),
            4 => Some(Table::Input),
            3 | 6 | 16 | MASK_WRITE | 23 => Some(Table::Holding),
            _ => None,
        }
    }

    pub fn reads(self) -> bool {
        matches!(self.code, 1..=4 | 23)
    }

    pub fn writes(self) -> bool {
        self.table().is_some() && self.code > 4
    }

    fn span(self, index: usize) -> Option<Span> {
        Some(Span { address: self.word(index)?, quantity: self.word(index + 1)? })
    }

    /// Of a request.
    pub fn read(self) -> Option<Span> {
        self.span(0).filter(|_| self.reads())
    }

    /// Of a request, with the bytes of the values. A mask is no value.
    pub fn written(self) -> Option<(Span, &'a [u8])> {
        let one = || Some(Span { address: self.word(0)?, quantity: 1 });
        match self.code {
            5 | 6 => Some((one()?, self.data.get(2..4)?)),
            MASK_WRITE => Some((one()?, &[])),
            15 | 16 => Some((self.span(0)?, self.data.get(5..)?)),
            23 => Some((self.span(2)?, self.data.get(9..)?)),
            _ => None,
        }
    }

    /// What a request writes to the item so far into its span. A coil is 0 or 1.
    pub fn value(self, index: u16) -> Option<u16> {
        let (values, index) = (self.written()?.1, usize::from(index));
        match self.code {
            5 => Some((values != [0, 0]).into()),
            15 => Some((values.get(index / 8)? >> (index % 8) & 1).into()),
            _ => Some(u16::from_be_bytes(*values.get(2 * index..)?.first_chunk()?)),
        }
    }

    pub fn faults(self, direction: Direction) -> impl Iterator<Item = Fault> {
        let own = match direction {
            Direction::ToServer => self.request_fault(),
            Direction::ToClient => self.response_fault(),
        };
        own.into_iter().chain((self.protocol != 0).then_some(Fault::ProtocolId))
    }

    fn request_fault(self) -> Option<Fault> {
        let counted =
            |at: usize| self.data.get(at).map_or(usize::MAX, |&n| at + 1 + usize::from(n));
        let len = match self.code {
            0 | EXCEPTION.. => return Some(Fault::FunctionCode),
            1..=6 => 4,
            // The first subfunction echoes any data.
            DIAGNOSTICS if self.subfunction() != Some(0) => 4,
            7 | 11 | 12 | 17 => 0,
            15 | 16 => counted(4),
            20 | 21 => counted(0),
            MASK_WRITE => 6,
            23 => counted(8),
            24 => 2,
            ENCAPSULATED => self.data.len().max(1),
            _ => self.data.len(),
        };
        if len != self.data.len() {
            return Some(Fault::Length);
        }
        (!self.has_valid_values()).then_some(Fault::Value)
    }

    fn has_valid_values(self) -> bool {
        let size = |span: Span| self.table().map_or(0, |table| table.size_of(span.quantity));
        let fits = |(span, values): (Span, &[u8])| span.quantity > 0 && size(span) == values.len();
        self.read().is_none_or(|span| (1..=250).contains(&size(span)))
            && match (self.code, self.subfunction()) {
                (5, _) | (DIAGNOSTICS, Some(1)) => matches!(self.word(1), Some(0 | 0xff00)),
                (DIAGNOSTICS, Some(2 | 4 | 10..=18 | 20)) => self.word(1) == Some(0),
                (15 | 16 | 23, _) => self.written().is_some_and(fits),
                _ => true,
            }
    }

    fn response_fault(self) -> Option<Fault> {
        let len = match (self.code, self.data) {
            (EXCEPTION.., [0 | 9 | 12..]) => return Some(Fault::ExceptionCode),
            (EXCEPTION.. | 7, _) => 1,
            (1..=4 | 12 | 17 | 20 | 21 | 23, [count, ..]) => 1 + usize::from(*count),
            (1..=6 | 11 | 15 | 16 | 23, _) => 4,
            (MASK_WRITE, _) => 6,
            _ => self.data.len(),
        };
        (len != self.data.len()).then_some(Fault::Length)
    }
}
