//! What a rule asks of the bytes in one buffer.

use std::hash::{Hash, Hasher};

use pass_app::{Body, Field, FileFact};

use crate::{Position, Predicate};

/// The tests on one buffer, which share a cursor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub buffer: Buffer,
    pub transforms: Vec<Transform>,
    pub tests: Vec<Test>,
    pub lookups: Vec<crate::Lookup>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    /// The packet's payload or the TCP stream.
    Payload,
    Header(HeaderBuffer),
    Field(Field),
    Body(Body),
    /// The name, type or size of a file.
    File(FileFact),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HeaderBuffer {
    Ipv4,
    Ipv6,
    Tcp,
    Udp,
    Icmpv4,
    Icmpv6,
    SourceAddress,
    DestinationAddress,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Transform {
    DotPrefix,
    StripWhitespace,
    CompressWhitespace,
    Lowercase,
    Uppercase,
    HeaderLowercase,
    StripPseudoHeaders,
    UrlDecode,
    Md5,
    Sha1,
    Sha256,
    Xor(Vec<u8>),
    /// `pcrexform`: the first capture group.
    Capture(Regex),
    /// The same, but where the regex does not match there is no buffer.
    Extract(Regex),
    /// Turns each `+` after the first `?` into a space.
    QuerySpaces,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Content(Content),
    Pcre {
        regex: Regex,
        relative: bool,
        negated: bool,
    },
    IsDataAt {
        at: Operand,
        relative: bool,
        negated: bool,
        /// `at` is the offset of a byte that must be there, and not a count. Always so unless
        /// `relative`.
        from_zero: bool,
    },
    /// `bsize` and `urilen`.
    Size(Comparison),
    /// The whole buffer, read as a big-endian number.
    Number(Comparison),
    /// A keyword's own logic, on the whole buffer.
    Predicate(Predicate),
    ByteTest(ByteTest),
    ByteJump(ByteJump),
    ByteExtract(ByteExtract),
    ByteMath(ByteMath),
    Ber(Ber),
    Asn1(Asn1),
    /// `base64_decode`, with the tests that follow `base64_data`. `bytes` is `None` for all.
    Base64 {
        bytes: Option<u32>,
        offset: u32,
        relative: bool,
        then: Vec<Test>,
    },
}

/// Moves the cursor over the BER element at it, whose first byte must be the tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ber {
    pub tag: u8,
    /// To its content, and not past it.
    pub enters: bool,
    /// Another element passes too, and leaves the cursor alone.
    pub optional: bool,
    pub relative: bool,
}

/// Passes if the BER from `offset` on has any of these flaws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Asn1 {
    pub offset: i32,
    pub relative: bool,
    pub bitstring_overflow: bool,
    pub double_overflow: bool,
    /// `oversize_length`
    pub longest: Option<u32>,
}

/// How many `byte_extract` and `byte_math` results one rule may name.
pub const MAX_REGISTERS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Number(i64),
    /// A result of `byte_extract` or `byte_math`, below [`MAX_REGISTERS`].
    Register(u8),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Content {
    /// Never empty.
    pub bytes: Vec<u8>,
    pub nocase: bool,
    pub negated: bool,
    /// Placed by `distance` and `within`, not by `offset` and `depth`.
    pub relative: bool,
    /// `offset` or `distance`.
    pub skip: Option<Operand>,
    /// `depth` or `within`, counted from `skip`. `startswith` is a depth of the content's length.
    pub reach: Option<Operand>,
    pub ends_with: bool,
    pub fast_pattern: bool,
}

/// A PCRE2 pattern. It is compiled, and so checked, by the matching crate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Regex {
    pub pattern: String,
    /// `i`
    pub caseless: bool,
    /// `s`
    pub dot_all: bool,
    /// `m`
    pub multiline: bool,
    /// `x`
    pub extended: bool,
    /// `A`
    pub anchored: bool,
    /// `E`
    pub dollar_end_only: bool,
    /// `G`
    pub ungreedy: bool,
    /// `O`
    pub unlimited: bool,
    /// Where `pattern` starts.
    pub at: Position,
}

/// Leaves out where it stands, which changes when lines are added above it.
impl Hash for Regex {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self {
            pattern,
            at: _,
            caseless,
            dot_all,
            multiline,
            extended,
            anchored,
            dollar_end_only,
            ungreedy,
            unlimited,
        } = self;
        (
            pattern,
            [
                caseless,
                dot_all,
                multiline,
                extended,
                anchored,
                dollar_end_only,
                ungreedy,
                unlimited,
            ],
        )
            .hash(state);
    }
}

/// How the byte keywords read a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    pub bytes: Operand,
    pub offset: Operand,
    pub relative: bool,
    pub encoding: Encoding,
    /// Applied first; the result is shifted right by the mask's trailing zeros.
    pub mask: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    BigEndian,
    LittleEndian,
    /// In the byte order of the DCERPC call.
    Dce,
    /// Digits in base 8, 10 or 16; base 0 goes by the prefix, as `strtoull` does.
    Text(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteTest {
    pub read: Read,
    pub operator: ByteOperator,
    pub negated: bool,
    /// A number is a `u64` in the bits of the `i64`.
    pub value: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOperator {
    Compare(Relation),
    And,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteJump {
    pub read: Read,
    pub multiplier: u32,
    /// Round the jump up to a multiple of four.
    pub align: bool,
    pub from: JumpFrom,
    pub post_offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JumpFrom {
    /// The end of the bytes that were read.
    Here,
    Beginning,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteExtract {
    pub read: Read,
    pub multiplier: u32,
    /// Round up to a multiple of this; 1 leaves the value alone.
    pub align: u32,
    pub register: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteMath {
    /// Its mask applies to the result, not to the number read.
    pub read: Read,
    pub operator: MathOperator,
    pub value: Operand,
    pub register: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    NotEqual,
    AtLeast,
    Greater,
}

impl Relation {
    pub fn holds(self, left: u64, right: u64) -> bool {
        match self {
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::AtLeast => left >= right,
            Self::Greater => left > right,
        }
    }
}

/// `5`, `!5`, `<5`, `>=5`, `3<>9` and the like, as a range that includes both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub min: u64,
    pub max: u64,
    pub negated: bool,
}

impl Comparison {
    pub fn holds(self, value: u64) -> bool {
        (self.min..=self.max).contains(&value) != self.negated
    }
}
