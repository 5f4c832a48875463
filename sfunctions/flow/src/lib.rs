//! Flows and streams: which connection a packet belongs to, and where its bytes lie in it.

mod events;
mod held;
mod index;
mod key;
mod table;
mod tcp;
mod window;

pub use events::{Event, Events};
pub use held::Held;
pub use key::{FlowKey, Side};
pub use table::{KeyHash, Slot, Table};
pub use tcp::{Pickup, Session, TcpHeader, TcpState};
pub use window::Window;
