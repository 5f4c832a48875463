//! MIME, as mail and HTTP use it.
//!
//! A `mail` is a tree of parts between `boundaries`. The `head` of each, through its `parameters`,
//! says what it is, and `transfer` decodes those that are files.

mod boundaries;
mod head;
mod mail;
mod parameters;
mod transfer;

pub(crate) use head::HEADER_FIELDS;
pub(crate) use mail::Mail;
pub(crate) use parameters::{file_name, shorten};
