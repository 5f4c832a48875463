//! What an operator may set.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// Never report [`Status::Encrypted`](crate::Status::Encrypted).
    pub inspect_encrypted: bool,
    /// Bytes kept of each line of an HTTP head.
    pub max_http_line: u32,
    /// Beyond this many bytes, a head keeps only the headers that have a buffer or frame the body.
    pub max_http_head: u32,
    /// Decompressed bytes allowed for each byte of a body on the wire.
    pub max_inflation: u32,
    /// Decompressed bytes allowed for one body.
    pub max_inflated: u64,
    /// Bytes kept of a TLS hello or certificate chain.
    pub max_tls_message: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            inspect_encrypted: false,
            max_http_line: 64 << 10,
            max_http_head: 128 << 10,
            // One layer of deflate tops out at 1032, so padding alone cannot hide what follows it.
            max_inflation: 1100,
            max_inflated: 4 << 30,
            max_tls_message: 256 << 10,
        }
    }
}
