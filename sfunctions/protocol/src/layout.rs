//! What the generated `contract` is made of: numbered enums, and structs that are runs of bits.

use crate::wire::Error;

pub(crate) trait Value: Copy {
    fn from_bits(bits: u64) -> Option<Self>;
    fn to_bits(self) -> u64;
}

macro_rules! integers {
    ($($integer:ty),+) => {$(
        impl Value for $integer {
            fn from_bits(bits: u64) -> Option<Self> {
                bits.try_into().ok()
            }

            fn to_bits(self) -> u64 {
                self.into()
            }
        }
    )+};
}
integers!(u8, u16, u32, u64);

impl Value for bool {
    fn from_bits(bits: u64) -> Option<Self> {
        Some(bits != 0)
    }

    fn to_bits(self) -> u64 {
        self.into()
    }
}

/// The bytes that a field touches, and how many bits of the last one follow it.
fn place(at: usize, bits: usize) -> (std::ops::Range<usize>, usize) {
    let end = (at + bits).div_ceil(8);
    (at / 8..end, end * 8 - at - bits)
}

#[inline]
pub(crate) fn get(bytes: &[u8], at: usize, bits: usize) -> u64 {
    let (range, after) = place(at, bits);
    let word = bytes[range].iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    word >> after & u64::MAX >> (64 - bits)
}

/// The bits are zero so far.
#[inline]
pub(crate) fn put(bytes: &mut [u8], at: usize, bits: usize, value: u64) -> Result<(), ()> {
    let (range, after) = place(at, bits);
    for (byte, part) in bytes[range].iter_mut().rev().zip((value << after).to_le_bytes()) {
        *byte |= part;
    }
    if value <= u64::MAX >> (64 - bits) { Ok(()) } else { Err(()) }
}

pub(crate) fn first<const N: usize>(bytes: &[u8]) -> Result<&[u8; N], Error> {
    bytes.first_chunk().ok_or(Error::Short)
}

/// The default is the first variant.
macro_rules! numbered {
    ($name:ident { $($(#[$doc:meta])* $variant:ident = $number:literal,)+ }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        pub enum $name {
            #[default]
            $($(#[$doc])* $variant = $number,)+
        }

        impl $crate::layout::Value for $name {
            fn from_bits(bits: u64) -> Option<Self> {
                match bits {
                    $($number => Some(Self::$variant),)+
                    _ => None,
                }
            }

            fn to_bits(self) -> u64 {
                self as u64
            }
        }
    };
}

/// Each field has its first bit and its number of bits.
macro_rules! layout {
    ($(#[$doc:meta])* $name:ident[$size:literal] {
        $($(#[$field_doc:meta])* $field:ident: $kind:ty = $at:literal, $bits:literal;)+
    } fixed {
        $($fixed:ident: $value:literal = $fixed_at:literal, $fixed_bits:literal;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $kind,)+
        }

        impl $name {
            pub const SIZE: usize = $size;

            /// Reads the first [`Self::SIZE`] bytes.
            pub fn decode(bytes: &[u8]) -> Result<Self, $crate::wire::Error> {
                use $crate::layout::{Value, first, get};
                use $crate::wire::Error;
                let bytes = first::<$size>(bytes)?;
                $(if get(bytes, $fixed_at, $fixed_bits) != $value {
                    return Err(Error::Foreign(stringify!($fixed)));
                })*
                Ok(Self {
                    $($field: Value::from_bits(get(bytes, $at, $bits))
                        .ok_or(Error::Range(stringify!($field)))?,)+
                })
            }

            pub fn encode(&self) -> Result<[u8; $size], $crate::wire::Error> {
                let mut bytes = [0; $size];
                let mut put = |name, at, bits, value| {
                    $crate::layout::put(&mut bytes, at, bits, value)
                        .map_err(|()| $crate::wire::Error::Range(name))
                };
                $(put(stringify!($fixed), $fixed_at, $fixed_bits, $value)?;)*
                $(put(stringify!($field), $at, $bits, $crate::layout::Value::to_bits(self.$field))?;)+
                Ok(bytes)
            }

            /// Each field's name and number.
            pub fn fields(&self) -> impl Iterator<Item = (&'static str, u64)> {
                [$((stringify!($field), $crate::layout::Value::to_bits(self.$field))),+].into_iter()
            }
        }
    };
}

pub(crate) use {layout, numbered};
