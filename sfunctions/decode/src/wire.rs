//! Bounds-checked reads in network byte order.

use crate::skip::Stop;

#[inline]
pub(crate) fn array<const N: usize>(bytes: &[u8], at: usize) -> Result<&[u8; N], Stop> {
    bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or(Stop::Short)
}

#[inline]
pub(crate) fn byte(bytes: &[u8], at: usize) -> Result<u8, Stop> {
    bytes.get(at).copied().ok_or(Stop::Short)
}

#[inline]
pub(crate) fn be16(bytes: &[u8], at: usize) -> Result<u16, Stop> {
    array(bytes, at).copied().map(u16::from_be_bytes)
}

#[inline]
pub(crate) fn be32(bytes: &[u8], at: usize) -> Result<u32, Stop> {
    array(bytes, at).copied().map(u32::from_be_bytes)
}

#[inline]
pub(crate) fn be128(bytes: &[u8], at: usize) -> Result<u128, Stop> {
    array(bytes, at).copied().map(u128::from_be_bytes)
}

pub(crate) fn put16(bytes: &mut [u8], at: usize, value: u16) {
    bytes[at..at + 2].copy_from_slice(&value.to_be_bytes());
}
