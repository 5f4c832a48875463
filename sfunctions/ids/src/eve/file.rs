//! `fileinfo` records, and the `files` of an alert.

use pass_app::FileFact;
use pass_files::hex;
use pass_matching::Found;
use pass_track::{FileView, MessageJob};

use super::{Eve, Event, Exchange, Object, RuleAlert, protocols, text};

pub(super) fn of_alert(alert: &RuleAlert) -> Option<[Object; 1]> {
    let Found::InMessage { job, .. } = alert.finding.found else { return None };
    let job = &alert.work.messages[job as usize];
    let file = job.file.as_ref().filter(|_| alert.shows_file)?;
    Some([describe((job, file), false).with("sid", [alert.rule.about.sid])])
}

fn describe((job, file): (&MessageJob, &FileView), is_stored: bool) -> Object {
    let state = match (file.has_ended, file.is_whole()) {
        (false, _) => "UNKNOWN",
        (true, true) => "CLOSED",
        (true, false) => "TRUNCATED",
    };
    // A copy is named by its SHA-256, also if it is only a part.
    let digest = |hash| {
        let digests = file.report.digests.as_ref();
        digests.filter(|_| file.is_whole() || hash == FileFact::Sha256)?.get(hash).map(hex)
    };
    Object::new()
        .with("filename", text(&file.name))
        .with("magic", file.report.sample.as_ref().map(|sample| sample.magic()))
        .with("gaps", file.has_gaps)
        .with("state", state)
        .with("md5", digest(FileFact::Md5))
        .with("sha1", digest(FileFact::Sha1))
        .with("sha256", digest(FileFact::Sha256))
        .with("stored", is_stored)
        .with("size", file.report.size)
        .with("tx_id", job.transaction.id)
}

impl Eve {
    pub(crate) fn write_file(
        &self,
        event: &Event,
        (job, file): (&MessageJob, &FileView),
        is_stored: bool,
        log: &mut Vec<u8>,
    ) {
        let exchange = Exchange::of(&job.transaction);
        let members =
            (exchange.map(|it| protocols::describe_carrier(job.protocol, &it)).unwrap_or_default())
                .with("app_proto", job.protocol.name())
                .with("fileinfo", describe((job, file), is_stored));
        self.write_record((event, job.side), "fileinfo", members, log);
    }
}
