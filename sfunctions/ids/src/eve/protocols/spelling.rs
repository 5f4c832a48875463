//! How the records of binary protocols write numbers and bytes.

use std::net::Ipv4Addr;

use serde_json::Value;

pub(super) fn hex(bytes: &[u8], separator: &str) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(separator)
}

/// From the first four bytes.
pub(super) fn ipv4(bytes: &[u8]) -> Option<String> {
    bytes.first_chunk().map(|&octets| Ipv4Addr::from(octets).to_string())
}

/// UTF-8 as it is. In anything else, each byte past ASCII is written as `\xff`.
pub(super) fn escaped(bytes: &[u8]) -> Value {
    let spell = |&byte: &u8| match byte {
        ..0x80 => char::from(byte).to_string(),
        _ => byte.escape_ascii().to_string(),
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(spell).collect(), String::from).into()
}

/// `names` are those of `first` and the numbers after it. An empty one is a hole.
pub(super) fn name(
    number: impl Into<u64>,
    first: u64,
    names: &[&'static str],
) -> Option<&'static str> {
    let place = usize::try_from(number.into().checked_sub(first)?).ok()?;
    names.get(place).copied().filter(|name| !name.is_empty())
}

/// An array, or nothing in place of an empty one.
pub(super) fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Option<Value> {
    let items: Vec<Value> = items.into_iter().map(Into::into).filter(|it| !it.is_null()).collect();
    (!items.is_empty()).then(|| items.into())
}
