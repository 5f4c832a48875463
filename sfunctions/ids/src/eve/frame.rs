//! The `frame` object of an alert.

use pass_app::Role;
use pass_decode::Direction;
use pass_matching::{Finding, Found};
use pass_track::{Source, Work};

use super::Object;

/// Empty unless the finding is in a frame.
pub(super) fn of(finding: &Finding, work: &Work) -> Object {
    let Found::InMessage { job, .. } = finding.found else { return Object::new() };
    let job = &work.messages[job as usize];
    let Some(frame) = job.frame else { return Object::new() };
    let text = &job.texts[Source::Raw as usize];
    Object::new()
        .with("type", if let Role::Frame(name) = frame.kind.role() { name } else { "" })
        .with("id", frame.id)
        .with(
            "direction",
            if job.direction == Direction::ToServer { "toserver" } else { "toclient" },
        )
        .with("stream_offset", text.origin)
        .with("length", frame.len)
        .with("complete", text.closed)
}
