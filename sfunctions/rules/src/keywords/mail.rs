//! Keywords of SMTP and of the mail in it.

use super::Keyword;
use super::buffers::field;

pub(super) const KEYWORDS: &[Keyword] = &[
    field!(SmtpHelo, ["smtp.helo"], "Sticky: the name in `HELO` or `EHLO`."),
    field!(SmtpMailFrom, ["smtp.mail_from"], "Sticky: the sender, as `<a@b>`."),
    field!(SmtpRcptTo, ["smtp.rcpt_to"], "Sticky: one recipient. Repeats."),
    field!(EmailFrom, ["email.from"], "Sticky: the header `From`."),
    field!(EmailTo, ["email.to"], "Sticky: `To`."),
    field!(EmailCc, ["email.cc"], "Sticky: `Cc`."),
    field!(EmailSubject, ["email.subject"], "Sticky: `Subject`."),
    field!(EmailDate, ["email.date"], "Sticky: `Date`."),
    field!(EmailMessageId, ["email.message_id"], "Sticky: `Message-ID`."),
    field!(EmailMailer, ["email.x_mailer"], "Sticky: `X-Mailer`."),
    field!(EmailReceived, ["email.received"], "Sticky: one `Received`. Repeats."),
];
