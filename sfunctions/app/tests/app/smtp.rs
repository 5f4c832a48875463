//! SMTP, and the files in a mail.

use pass_app::fields::*;
use pass_app::{Field, Protocol, Skip};

use crate::flow::{CLIENT, Flow, Message, Record, SERVER, one_side};
use crate::vocabulary::{ENVELOPE, MAIL};

fn send(text: &str) -> Record {
    one_side(Protocol::Smtp, CLIENT, format!("{ENVELOPE}{text}.\r\n"))
}

fn files(message: &Message) -> Vec<(&str, &str)> {
    let names = message.file_facts.iter().map(|file| &*file.name);
    names.zip(message.files.iter().map(|bytes| str::from_utf8(bytes).unwrap())).collect()
}

fn events(record: &Record) -> Vec<Field> {
    record.events.iter().map(|&(event, _)| event).collect()
}

fn attachment(encoding: &str, body: &str) -> String {
    format!("Content-Type: a/b; name=f\r\nContent-Transfer-Encoding: {encoding}\r\n\r\n{body}")
}

#[test]
fn a_mail_gives_its_envelope_its_headers_and_its_files() {
    let record = send(MAIL);
    let [mail] = &record.messages[..] else { panic!("{record:?}") };
    mail.expect(SmtpHelo, "me");
    mail.expect(SmtpMailFrom, "<a@b>");
    mail.expect(EmailSubject, "one two");
    assert_eq!(mail.all(SmtpRcptTo), ["<c@d>", "e"]);
    assert_eq!(mail.all(EmailAttachment), ["a.exe", "q.txt"]);
    let quoted = "a=bc\r\n.dot\r\n--bx";
    assert_eq!(
        files(mail),
        [("a.exe", "MZ base64"), ("q.txt", quoted), ("", ""), ("", "\r\nraw\r\n")]
    );
    assert!(mail.file_facts.iter().all(|file| !file.is_cut) && record.events.is_empty());
}

#[test]
fn each_mail_is_a_transaction_and_chunks_make_one() {
    let text = attachment("8bit", ".\r\nab");
    let (first, second) = text.split_at(20);
    let chunks = format!(
        "MAIL FROM:<x>\r\nBDAT 20\r\n{first}BDAT {}\r\n{second}BDAT 0 LAST\r\n",
        second.len()
    );
    let record = one_side(Protocol::Smtp, CLIENT, format!("{ENVELOPE}.\r\n{chunks}QUIT\r\n"));
    assert_eq!(record.messages.iter().map(|it| it.tx).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(files(&record.messages[1]), [("f", ".\r\nab")]);
    record.messages[2].expect(SmtpHelo, "me");
}

#[test]
fn only_a_proper_lone_dot_ends_the_text() {
    let record = send(&attachment("7bit", "a\n.\r\nQUIT\r\n"));
    assert_eq!(files(&record.messages[0]), [("f", "a\n\nQUIT\r\n")]);
    assert_eq!(
        (events(&record), record.skipped.get(Skip::MailDoubtful)),
        (vec![SmtpUnparsable], 1)
    );
    let lax = one_side(Protocol::Smtp, CLIENT, "HELO a\nDATA\n\ntext\n.\nQUIT\n");
    assert_eq!(lax.messages.len(), 2);
}

#[test]
fn a_refused_data_command_hides_no_later_mail() {
    let mail = format!("MAIL FROM:<x>\r\nDATA\r\n{}.\r\n", attachment("base64", "YQ==\r\n"));
    for is_pipelined in [false, true] {
        let (early, late) = mail.split_at(if is_pipelined { 30 } else { 0 });
        let mut flow = Flow::new(Protocol::Smtp);
        flow.feed(SERVER, "220 a\r\n").feed(CLIENT, format!("HELO a\r\nDATA\r\n{early}"));
        let [client, server] = flow.feed(SERVER, "250 a\r\n503 no\r\n").feed(CLIENT, late).close();
        assert_eq!(files(client.messages.last().unwrap()), [("f", "a")]);
        assert_eq!(events(&server).contains(&SmtpDataRejected), !is_pipelined);
    }
}

#[test]
fn base64_falls_into_step_after_a_gap_and_an_unfinished_file_is_cut() {
    let mut flow = Flow::new(Protocol::Smtp);
    flow.feed(CLIENT, ENVELOPE).feed(CLIENT, attachment("base64", "YWJjZ")).gap(CLIENT, 9);
    let [client, _] = flow.feed(CLIENT, "xy\r\nZGVm\r\n").close();
    assert_eq!(files(&client.messages[0]), [("f", "abcdef")]);
    assert!(client.messages[0].file_facts[0].is_cut);
}

#[test]
fn what_is_nested_too_deep_is_one_file_and_is_counted() {
    let level = |n| format!("Content-Type: multipart/mixed; boundary={n}\r\n\r\n--{n}\r\n");
    let record = send(&((0..65).map(level).collect::<String>() + "\r\nevil\r\n"));
    assert_eq!(files(&record.messages[0]), [("", "--64\r\n\r\nevil\r\n")]);
    assert_eq!((events(&record), record.skipped.get(Skip::MailDepth)), (vec![MimeParseFailed], 1));
}

#[test]
fn faults_raise_events() {
    let long = "a".repeat(2001);
    for (text, event) in [
        (attachment("base64", "YQ!=\r\n"), MimeInvalidBase64),
        (attachment("quoted-printable", "=zz\r\n"), MimeInvalidQp),
        ("no colon\r\n\r\n".into(), MimeMalformed),
        (format!("{long}: b\r\n\r\n"), MimeLongHeaderName),
        (format!("a: {long}\r\n\r\n"), MimeLongHeaderValue),
        (format!("Content-Type: multipart/a; boundary={}\r\n\r\n", &long[..71]), MimeLongBoundary),
        (format!("Content-Type: a/b; name={}\r\n\r\n", &long[..256]), MimeLongFileName),
        (".\r\nMAIL FROM:a\r\nMAIL FROM:b\r\n".into(), SmtpDuplicateFields),
        (format!(".\r\n{}\r\n", long.repeat(3)), SmtpLongCommand),
    ] {
        assert_eq!(events(&send(&text)), [event]);
    }
    for (replies, event) in [
        ("250 a\r\n".into(), SmtpNoWelcome),
        ("220 a\r\nwhat\r\n".into(), SmtpInvalidReply),
        ("220 a\r\n454 no\r\n".into(), SmtpTlsRejected),
        ("220 a\r\n250 a\r\n250 a\r\n".into(), SmtpUnaskedReply),
        (format!("220 {}\r\n", long.repeat(3)), SmtpLongReply),
    ] {
        let mut flow = Flow::new(Protocol::Smtp);
        assert_eq!(
            events(&flow.feed(CLIENT, "STARTTLS\r\n").feed(SERVER, replies).close()[1]),
            [event]
        );
    }
}
