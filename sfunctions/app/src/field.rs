//! The buffers that parsers fill, the events that they raise and the frames that they find.
//!
//! All three are a [`Field`], declared by [`fields!`] in the module of their protocol.

use std::fmt;

use pass_decode::Direction;

use crate::registry::{FILE_CARRIERS, VOCABULARIES, Vocabulary};
use crate::{FileFacts, Protocol, Protocols};

/// Declares a module's `FIELDS`, and a constant of [`Field`] for each. The first name is the
/// module's in the registry's `vocabularies!`. Events and frames may be left out.
///
/// ```text
/// fields! {
///     Dns {
///         /// Two bytes.
///         DnsId: Dns, EITHER;
///         DnsQuery: Dns | Mdns, REQUEST, repeats;
///     }
///     events of Dns { DnsZFlagSet: "z_flag_set"; }
///     frames of Dns { DnsPdu: "pdu"; }
/// }
/// ```
macro_rules! fields {
    (@repeats) => { false };
    (@repeats repeats) => { true };
    (@name $($(#[$doc:meta])* $id:ident)*) => {
        $($(#[$doc])* pub const $id: Field = Field::at(HOME, Place::$id as usize);)*
        impl Field {
            $($(#[$doc])* pub const $id: Self = $id;)*
        }
    };
    (
        $vocabulary:ident {
            $($(#[$doc:meta])* $buffer:ident: $($protocol:ident)|+, $ways:ident $(, $repeats:ident)?;)*
        }
        $(events of $raiser:ident { $($(#[$event_doc:meta])* $event:ident: $event_name:literal;)+ })*
        $(frames of $framer:ident { $($(#[$frame_doc:meta])* $frame:ident: $frame_name:literal;)+ })*
    ) => {
        pub(crate) const FIELDS: &[$crate::field::Declaration] = {
            use $crate::field::{Declaration, Role};
            use $crate::{Protocol, Protocols};
            &[
                $(Declaration {
                    id: stringify!($buffer),
                    role: Role::Buffer { repeats: $crate::field::fields!(@repeats $($repeats)?) },
                    protocols: Protocols::of(&[$(Protocol::$protocol),+]),
                    directions: $crate::field::$ways,
                },)*
                $($(Declaration::named(stringify!($event), Role::Event($event_name), Protocol::$raiser),)+)*
                $($(Declaration::named(stringify!($frame), Role::Frame($frame_name), Protocol::$framer),)+)*
            ]
        };

        #[allow(non_upper_case_globals, clippy::enum_variant_names, reason = "they read as variants")]
        pub(crate) mod names {
            use $crate::Field;

            enum Place { $($buffer,)* $($($event,)+)* $($($frame,)+)* }
            const HOME: $crate::registry::Vocabulary = $crate::registry::Vocabulary::$vocabulary;

            $crate::field::fields!(@name $($(#[$doc])* $buffer)*);
            $($crate::field::fields!(@name $($(#[$event_doc])* $event)+);)*
            $($crate::field::fields!(@name $($(#[$frame_doc])* $frame)+);)*
        }
    };
}
pub(crate) use fields;

/// Numbers the fields of all modules, one module after the other.
macro_rules! vocabularies {
    ($($name:ident: $($module:ident)::+,)+) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Vocabulary {
            $($name,)+
        }

        pub(crate) const VOCABULARIES: &[&[$crate::field::Declaration]] = &[$($($module)::+::FIELDS,)+];

        /// Every [`Field`](crate::Field) by its bare name.
        pub mod fields {
            $(pub use crate::$($module)::+::names::*;)+
        }
    };
}
pub(crate) use vocabularies;

pub(crate) const REQUEST: &[Direction] = &[Direction::ToServer];
pub(crate) const RESPONSE: &[Direction] = &[Direction::ToClient];
pub(crate) const EITHER: &[Direction] = &Direction::BOTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Bytes that arrive whole. Numbers are big-endian. Of one that `repeats`, a message may have
    /// several, and each mention in a rule may match another.
    Buffer { repeats: bool },
    /// With its name in `app-layer-event`, after the protocol's.
    Event(&'static str),
    /// With its name in `frame`, after the protocol's.
    Frame(&'static str),
}

#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub id: &'static str,
    pub role: Role,
    pub protocols: Protocols,
    pub directions: &'static [Direction],
}

impl Declaration {
    pub const fn named(id: &'static str, role: Role, protocol: Protocol) -> Self {
        Self { id, role, protocols: Protocols::of(&[protocol]), directions: EITHER }
    }
}

/// How many fields the first so many vocabularies have.
const fn count(vocabularies: usize) -> usize {
    match vocabularies.checked_sub(1) {
        Some(last) => count(last) + VOCABULARIES[last].len(),
        None => 0,
    }
}

const COUNT: usize = count(VOCABULARIES.len());

static DECLARATIONS: [Declaration; COUNT] = {
    let (mut all, mut index, mut home) = ([VOCABULARIES[0][0]; COUNT], 0, 0);
    while index < COUNT {
        while index == count(home + 1) {
            home += 1;
        }
        all[index] = VOCABULARIES[home][index - count(home)];
        index += 1;
    }
    all
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field(u16);

impl Field {
    /// By [`Self::index`].
    pub const ALL: &[Self] = &{
        let (mut all, mut index) = ([Self(0); COUNT], 0);
        while index < COUNT {
            all[index] = Self(index as u16);
            index += 1;
        }
        all
    };

    pub(crate) const fn at(home: Vocabulary, place: usize) -> Self {
        Self((count(home as usize) + place) as u16)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub fn role(self) -> Role {
        DECLARATIONS[self.index()].role
    }

    pub fn protocols(self) -> Protocols {
        DECLARATIONS[self.index()].protocols
    }

    pub fn directions(self) -> &'static [Direction] {
        DECLARATIONS[self.index()].directions
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(DECLARATIONS[self.index()].id)
    }
}

/// The number in a field, or in any other big-endian bytes.
pub fn big_endian<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> u64 {
    bytes.into_iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

const WORDS: usize = COUNT.div_ceil(64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldSet([u64; WORDS]);

impl FieldSet {
    pub const EMPTY: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    pub const fn of(fields: &[Field]) -> Self {
        let [first, rest @ ..] = fields else { return Self::EMPTY };
        let mut set = Self::of(rest);
        set.insert(*first);
        set
    }

    #[inline]
    pub const fn insert(&mut self, field: Field) {
        self.0[field.index() / 64] |= 1 << (field.index() % 64);
    }

    #[inline]
    pub fn contains(&self, field: Field) -> bool {
        self.0[field.index() / 64] >> (field.index() % 64) & 1 == 1
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline]
    pub fn includes(self, other: Self) -> bool {
        self.union(other) == self
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(mine, theirs)| mine & theirs != 0)
    }
}

impl FromIterator<Field> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        let mut set = Self::EMPTY;
        fields.into_iter().for_each(|field| set.insert(field));
        set
    }
}

/// A buffer that arrives in pieces and may be of any length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Body {
    /// An HTTP request body, de-chunked and decompressed.
    Request,
    /// An HTTP response body, de-chunked and decompressed, or one uploaded file.
    File,
    /// The JavaScript in a message's files, as [`Scripts`](crate::Scripts) writes it. No parser gives it.
    Script,
}

impl Body {
    pub fn protocols(self) -> Protocols {
        match self {
            Self::Request => Field::HttpUri.protocols(),
            Self::File | Self::Script => FILE_CARRIERS,
        }
    }

    /// Scripts take the room of the request body, so only a message without one has them.
    pub fn has_scripts(protocol: Protocol, direction: Direction) -> bool {
        direction == Direction::ToClient || !Self::Request.protocols().contains(protocol)
    }
}

/// What the loaded rules and outputs read. Parsers do not compute the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub fields: FieldSet,
    pub request_bodies: bool,
    /// [`Body::Script`], of the files that are wanted.
    pub scripts: bool,
    /// [`Body::File`], by direction.
    pub files: [bool; 2],
    /// In which protocols. A sink answers for its own.
    pub carriers: Protocols,
    /// What is asked of those files, besides their bytes.
    pub facts: FileFacts,
    /// What is amiss in TCP, and in detection.
    pub flow_events: bool,
}

impl Wanted {
    pub const ALL: Self = Self {
        fields: FieldSet::ALL,
        request_bodies: true,
        scripts: true,
        files: [true; 2],
        carriers: Protocols::ALL,
        facts: FileFacts::ALL,
        flow_events: true,
    };

    /// Whether FTP's data connections have to be told from others.
    pub fn follows_transfers(&self) -> bool {
        self.carriers.contains(Protocol::FtpData) || self.fields.contains(Field::FtpDataCommand)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            fields: self.fields.union(other.fields),
            request_bodies: self.request_bodies || other.request_bodies,
            scripts: self.scripts || other.scripts,
            files: [self.files[0] || other.files[0], self.files[1] || other.files[1]],
            carriers: self.carriers.union(other.carriers),
            facts: self.facts.union(other.facts),
            flow_events: self.flow_events || other.flow_events,
        }
    }
}
