//! MIME, as mail and HTTP use it.

mod parameters;
mod transfer;

pub(crate) use parameters::{file_name, shorten};
