//! The type of a file.

use std::cell::RefCell;
use std::sync::{Mutex, OnceLock};

use pass_native::magic::Magic;

/// Always the same bytes, so that a type does not depend on how they were cut.
pub const SAMPLE_BYTES: usize = 4096;

thread_local! {
    static MAGIC: RefCell<Option<Magic>> = RefCell::new({
        // libmagic keeps the path of its database in a global.
        static LOADING: Mutex<()> = Mutex::new(());
        let _alone = LOADING.lock();
        Magic::open()
    });
}

/// Whether libmagic has found its database.
pub fn has_magic() -> bool {
    MAGIC.with_borrow(Option::is_some)
}

/// The first bytes of a file. Telling their type is slow, and is left to whoever first asks.
#[derive(Debug)]
pub struct Sample {
    bytes: Vec<u8>,
    magic: OnceLock<String>,
}

impl Sample {
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, magic: OnceLock::new() }
    }

    pub fn magic(&self) -> &str {
        self.magic.get_or_init(|| {
            let known = MAGIC.with_borrow_mut(|magic| magic.as_mut()?.describe(&self.bytes));
            known.unwrap_or_else(|| "data".into())
        })
    }
}
