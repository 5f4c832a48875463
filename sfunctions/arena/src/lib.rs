//! The shared memory that jobs point into.
//!
//! An [`Arena`] is one memfd. A [`Pool`] hands out [`Buffer`]s from it, each with a single writer
//! that only appends. A [`View`] is a frozen part of a buffer that any thread may read while the
//! writer goes on, and its [`Span`] lets another process find the same bytes in its own mapping.

mod buffer;
mod mapping;
mod pool;

pub use buffer::{Buffer, Span, View};
pub use mapping::Arena;
pub use pool::Pool;
