//! Bytes as text, for the vectors and the simulators.

use data_encoding::HEXLOWER;

pub fn hex(bytes: &[u8]) -> String {
    HEXLOWER.encode(bytes)
}

pub fn from_hex(hex: &str) -> Vec<u8> {
    HEXLOWER.decode(hex.as_bytes()).unwrap_or_else(|error| panic!("{error} in {hex:?}"))
}
