//! The file that a message is carrying.

use std::sync::Arc;

use pass_files::Report;

/// As of the end of a job, whose [`Source::File`](crate::Source::File) has the bytes.
#[derive(Clone, Debug, Default)]
pub struct FileView {
    /// Counts the files of one message, from one.
    pub number: u32,
    pub name: Arc<[u8]>,
    /// Where the file's previous job ended, if it has had one.
    pub size_before: Option<u64>,
    /// The job's last piece ends it.
    pub has_ended: bool,
    /// It stops short of its real end.
    pub is_cut: bool,
    pub has_gaps: bool,
    /// Left for inspect to fill in.
    pub report: Report,
}

impl FileView {
    pub fn is_whole(&self) -> bool {
        self.has_ended && !self.is_cut && !self.has_gaps
    }
}
