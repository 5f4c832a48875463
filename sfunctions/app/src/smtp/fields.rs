//! What rules may read of SMTP and of the mail in it.

crate::field::fields! {
    Smtp {
        SmtpHelo: Smtp, REQUEST;
        SmtpMailFrom: Smtp, REQUEST;
        SmtpRcptTo: Smtp, REQUEST, repeats;
        EmailFrom: Smtp, REQUEST;
        EmailTo: Smtp, REQUEST;
        EmailCc: Smtp, REQUEST;
        EmailSubject: Smtp, REQUEST;
        EmailDate: Smtp, REQUEST;
        EmailMessageId: Smtp, REQUEST;
        EmailMailer: Smtp, REQUEST;
        EmailReceived: Smtp, REQUEST, repeats;
        /// The name of each, at the end of the mail.
        EmailAttachment: Smtp, REQUEST, repeats;
        /// One byte, at the end of the mail.
        EmailIsWhole: Smtp, REQUEST;
    }
    events of Smtp {
        SmtpInvalidReply: "invalid_reply";
        SmtpUnaskedReply: "unable_to_match_reply_with_request";
        SmtpLongCommand: "max_command_line_len_exceeded";
        SmtpLongReply: "max_reply_line_len_exceeded";
        SmtpNoWelcome: "no_server_welcome_message";
        SmtpTlsRejected: "tls_rejected";
        SmtpDataRejected: "data_command_rejected";
        SmtpDuplicateFields: "duplicate_fields";
        SmtpUnparsable: "unparsable_content";
        MimeParseFailed: "mime_parse_failed";
        MimeMalformed: "mime_malformed_msg";
        MimeInvalidBase64: "mime_invalid_base64";
        MimeInvalidQp: "mime_invalid_qp";
        MimeLongHeaderName: "mime_long_header_name";
        MimeLongHeaderValue: "mime_long_header_value";
        MimeLongBoundary: "mime_long_boundary";
        MimeLongFileName: "mime_long_filename";
    }
}
