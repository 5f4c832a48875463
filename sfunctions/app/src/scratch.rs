//! Room to build a buffer in, on loan from the thread: a message allocates none, and a flow keeps none.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

thread_local! {
    /// A loan never outlasts a call to a parser, so there are only a few.
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Scratch(Vec<u8>);

impl Scratch {
    /// An empty buffer.
    pub fn new() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_else(|| Vec::with_capacity(4096)))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.0.clear();
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.0)));
    }
}

impl Deref for Scratch {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}
