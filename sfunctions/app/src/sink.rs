//! What a parser tells its caller.

use pass_protocol::Expectation;

use crate::{Body, Field, Skip, Transfer, Wanted};

/// Receives the events of one call to a parser, all in the direction of that call.
///
/// A *message* is one direction's half of a transaction:
/// `begin (field* publish | body | end_body)* end`. Each `at` is an offset in the bytes being fed
/// (zero when there are none), so that the caller can order events within the stream.
pub trait Sink {
    fn wanted(&self) -> Wanted;

    /// The time of the packet being fed, since 1970.
    fn seconds(&self) -> u64;

    /// The calls that follow are about the message of `strand`, so that a direction can have many
    /// open. Each call to a parser starts on strand 0. The parser bounds how many are open, to
    /// at most 1,024, tells each of a gap by [`Self::lose`], and ends them all when it is closed.
    fn select(&mut self, strand: u32);

    /// A message of transaction `tx` starts at `at`. Transactions count from zero in each flow.
    fn begin(&mut self, tx: u64, at: usize);

    /// Corrects the open message's `tx`, where only its header tells. Before its first `publish`.
    fn set_tx(&mut self, tx: u64);

    /// One whole buffer. All values of a repeated field come before the same `publish`, and no
    /// field comes again in a later one.
    fn field(&mut self, field: Field, value: &[u8]);

    /// The fields given so far are final, decided by the bytes before `at`.
    fn publish(&mut self, at: usize);

    /// A file starts, if [`Wanted::files`] has this direction. Its bytes come as [`Body::File`],
    /// and it ends with that body or with its message. Only a message to the server may have more
    /// than one.
    ///
    /// A file that outlasts messages gets a strand to itself, on which no `begin` comes. It is
    /// described by the latest message of strand 0, and ends with [`Self::end`].
    fn begin_file(&mut self, name: &[u8], at: usize);

    /// The open file will end short of its real end.
    fn cut_file(&mut self);

    /// The bodies of the selected message miss this many bytes. For a gap in the stream, strand 0
    /// is told by the caller.
    fn lose(&mut self, missing: u64);

    /// More of a body, decoded from the bytes before `at`. `bytes` is never empty.
    fn body(&mut self, body: Body, bytes: &[u8], at: usize);

    /// The body is whole. Bytes of the same kind after this belong to the next file.
    fn end_body(&mut self, body: Body, at: usize);

    /// The message is over, and with it any open body.
    fn end(&mut self, at: usize);

    /// A framed unit that is no message (a TLS or SMB record, say) starts at `at`.
    fn frame(&mut self, at: usize);

    /// The bytes before `at` show something amiss. It belongs to the open message, once at most,
    /// and otherwise stands alone. The sink ignores an event that is not wanted.
    fn event(&mut self, event: Field, at: usize);

    /// The `len` bytes from `start` on are a frame that rules can name. It may start before the
    /// bytes being fed, if only these tell of it, and reach past them. Frames of different kinds may
    /// overlap, whatever the messages do. The sink ignores a frame that is not wanted.
    fn begin_frame(&mut self, frame: Field, start: isize, len: u64);

    /// Ends a frame whose length was not known, and was given as `u64::MAX`.
    fn end_frame(&mut self, frame: Field, at: usize);

    /// The packet at hand has announced a related flow, for which the target is to open a pinhole.
    fn expect(&mut self, _: Expectation) {}

    /// A connection to this port, between the same two hosts, is FTP's. Later news replaces it.
    fn announce(&mut self, _: &Transfer) {}

    /// Whose bytes are being fed.
    fn sender(&self) -> Option<std::net::IpAddr> {
        None
    }

    fn skipped(&mut self, why: Skip, amount: u64);
}
