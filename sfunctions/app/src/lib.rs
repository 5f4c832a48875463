//! Application protocols: stream bytes in, the buffers that rules name out.

mod field;
mod sink;

pub use field::{Body, Field, FieldSet, Protocol, Wanted};
pub use sink::Sink;

pass_counters::counters! {
    /// What a parser could not hand over for inspection.
    pub enum Skip {
        Unparsed => "app.unparsed_bytes", "bytes did not parse as their protocol and met raw rules only", "";
    }
}
