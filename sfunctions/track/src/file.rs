//! The file that a message is carrying.

use std::sync::Arc;

/// As of the end of a job, whose [`Source::File`](crate::Source::File) has the bytes.
#[derive(Clone, Debug, Default)]
pub struct FileView {
    /// Counts the files of one message, from one.
    pub number: u32,
    pub name: Arc<[u8]>,
    /// No earlier job has shown this file.
    pub is_new: bool,
    /// The job's last piece ends it.
    pub has_ended: bool,
    /// It stops short of its real end.
    pub is_cut: bool,
    pub has_gaps: bool,
}
