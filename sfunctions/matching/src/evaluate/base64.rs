//! Base64 as rules need it: as much as decodes, with no complaint about the rest.

/// Decodes up to the first byte outside the alphabet, and returns how many bytes that was.
pub(super) fn decode_prefix(text: &[u8], decoded: &mut Vec<u8>) -> usize {
    let (mut bits, mut count) = (0_u32, 0);
    for (at, &byte) in text.iter().enumerate() {
        let digit = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ => return at,
        };
        (bits, count) = (bits << 6 | u32::from(digit), count + 6);
        if count >= 8 {
            count -= 8;
            decoded.push((bits >> count) as u8);
        }
    }
    text.len()
}
