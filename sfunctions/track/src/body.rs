//! The latest bytes of a message's body.
//!
//! Most bodies are sent as they are. Such a one is not copied: its jobs look at the stream's bytes.

use pass_arena::Pool;
use pass_flow::Window;

use crate::Text;

pub(crate) enum BodyBytes {
    /// All of it so far is the stream's bytes from `at` on. The stream keeps as much before its
    /// latest bytes as a body has to, so this holds only while the two end together.
    Lent {
        at: u64,
        len: u64,
    },
    Own(Window),
}

impl Default for BodyBytes {
    fn default() -> Self {
        Self::starting_at(0)
    }
}

impl BodyBytes {
    pub fn starting_at(offset: u64) -> Self {
        Self::Own(Window::starting_at(offset))
    }

    pub fn end(&self) -> u64 {
        match self {
            Self::Lent { len, .. } => *len,
            Self::Own(window) => window.end(),
        }
    }

    pub fn memory(&self) -> usize {
        if let Self::Own(window) = self { window.memory() } else { 0 }
    }

    /// Takes `count` bytes of the stream from `start` on, if they need no copy.
    pub fn borrow(&mut self, start: u64, count: u64) -> bool {
        match self {
            Self::Lent { at, len } if *at + *len == start => *len += count,
            Self::Own(window) if window.end() == 0 => *self = Self::Lent { at: start, len: count },
            _ => return false,
        }
        true
    }

    /// Whether the stream has gone on without it.
    pub fn is_left_behind(&self, stream: &Window) -> bool {
        matches!(self, Self::Lent { at, len } if at + len < stream.end())
    }

    /// Bytes before `keep_from` may be forgotten.
    pub fn append(&mut self, bytes: &[u8], keep_from: u64, stream: &Window, pool: &Pool) {
        if let Self::Lent { at, len } = *self {
            let from = (at + keep_from).max(stream.start()).min(at + len);
            let mut window = Window::starting_at(from - at);
            window.append(&stream.since(from)[..(at + len - from) as usize], 0, pool);
            *self = Self::Own(window);
        }
        if let Self::Own(window) = self {
            window.append(bytes, keep_from, pool);
        }
    }

    /// Shows all its bytes, with `span` of history.
    #[inline]
    pub fn show(&self, text: &mut Text, stream: &Window, span: u64) {
        match self {
            Self::Own(window) => text.show(window, 0, span, window.end()),
            Self::Lent { at, len } => {
                let from = at + text.fresh.saturating_sub(span);
                text.start = stream.show(&mut text.bytes, from, at + len) - at;
                text.fresh = text.fresh.clamp(text.start, text.end());
            }
        }
    }
}
