//! The files of datasets: `config` has those that settings name, `shelf` reads them and those that
//! rules name, and `save` writes them at the end.

mod config;
mod save;
mod shelf;

pub use config::Config;
pub use save::Saves;
pub use shelf::{Shelf, admit_without_files};
