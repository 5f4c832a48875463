//! Keywords of FTP and its data connections.

use pass_app::Field;

use super::buffers::field;
use super::fields::{add, text};
use super::{Keyword, flag, valued};
use crate::value::choose;
use crate::{Comparison, Test};

const COMMANDS: &[(&str, &str)] = &[
    ("retr", "RETR"),
    ("stor", "STOR"),
    ("stou", "STOU"),
    ("appe", "APPE"),
    ("list", "LIST"),
    ("nlst", "NLST"),
    ("mlsd", "MLSD"),
];

pub(super) const KEYWORDS: &[Keyword] = &[
    flag(&["ftpbounce"], "`PORT` or `EPRT` names an address other than the client's.", |draft| {
        add(
            draft,
            Field::FtpBounce,
            Test::Size(Comparison { min: 1, max: u64::MAX, negated: false }),
        )
    }),
    valued(
        &["ftpdata_command"],
        "retr|stor|stou|appe|list|nlst|mlsd",
        "The command that a data connection serves.",
        |draft, value| {
            add(draft, Field::FtpDataCommand, Test::Content(text(choose(value, COMMANDS)?)?))
        },
    ),
    field!(FtpCommand, ["ftp.command"], "Sticky: the command, as sent."),
    field!(FtpCommandData, ["ftp.command_data"], "Sticky: its argument."),
    field!(FtpCompletionCode, ["ftp.completion_code"], "Sticky: the code of a reply."),
    field!(FtpReply, ["ftp.reply"], "Sticky: one line of a reply, without its code. Repeats."),
];
