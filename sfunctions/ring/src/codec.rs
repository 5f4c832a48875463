//! How values and messages are laid out.

use std::io;

use crate::violation;

/// The length of what follows it.
pub(crate) const PREFIX: usize = 4;

pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(input: &mut &[u8]) -> Option<Self>;
}

/// Its first byte is its type. Bytes after its last member are a later version's, and are ignored.
pub trait Message: Wire {
    fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend([0; PREFIX]);
        self.put(out);
        let length = (out.len() - start - PREFIX) as u32;
        out[start..][..PREFIX].copy_from_slice(&length.to_le_bytes());
    }
}

pub(crate) fn checked_length(prefix: [u8; PREFIX], longest: usize) -> io::Result<usize> {
    match u32::from_le_bytes(prefix) as usize {
        length if length <= longest => Ok(length),
        length => Err(violation(format!("a message has {length} bytes; the most is {longest}"))),
    }
}

pub(crate) fn decode<M: Message>(mut body: &[u8]) -> io::Result<M> {
    M::take(&mut body).ok_or_else(|| violation("a message is malformed"))
}

/// The first message and how many bytes it took, if it is whole.
pub(crate) fn split_message<M: Message>(
    bytes: &[u8],
    longest: usize,
) -> io::Result<Option<(M, usize)>> {
    let Some((prefix, rest)) = bytes.split_first_chunk() else { return Ok(None) };
    let Some(body) = rest.get(..checked_length(*prefix, longest)?) else { return Ok(None) };
    Ok(Some((decode(body)?, PREFIX + body.len())))
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl Wire for $number {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                let (bytes, rest) = input.split_first_chunk()?;
                *input = rest;
                Some(Self::from_le_bytes(*bytes))
            }
        }
    )+};
}

numbers!(u8, u16, u32, u64, u128);

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        u8::take(input).filter(|&byte| byte < 2).map(|byte| byte == 1)
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        out.extend_from_slice(self.as_bytes());
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let length = u32::take(input)? as usize;
        str::from_utf8(input.split_off(..length)?).ok().map(str::to_owned)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        if bool::take(input)? { T::take(input).map(Some) } else { Some(None) }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        // The count reserves nothing, so a false one only runs into the end of the input.
        (0..u32::take(input)?).map(|_| T::take(input)).collect()
    }
}

impl<T: Wire> Wire for [T; 2] {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some([T::take(input)?, T::take(input)?])
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some((A::take(input)?, B::take(input)?))
    }
}

/// Declares structs whose members are laid out in order.
macro_rules! records {
    ($($(#[$doc:meta])* pub struct $name:ident {
        $($(#[$member_doc:meta])* pub $member:ident: $type:ty,)+
    })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$member_doc])* pub $member: $type,)+
        }

        impl $crate::Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$member.put(out);)+
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($member: $crate::Wire::take(input)?,)+ })
            }
        }
    )+};
}

/// Declares enums of messages: `Variant(Body) = type,`.
macro_rules! messages {
    ($($(#[$doc:meta])* pub enum $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident($body:ty) = $type:literal,)+
    })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant($body),)+
        }

        impl $crate::Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant(body) => {
                        out.push($type);
                        body.put(out);
                    })+
                }
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                match <u8 as $crate::Wire>::take(input)? {
                    $($type => $crate::Wire::take(input).map(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl $crate::Message for $name {}
    )+};
}

pub(crate) use {messages, records};
