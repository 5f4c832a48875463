//! What rule writers call a buffer.

use std::fmt;
use std::sync::LazyLock;

use foldhash::HashMap;
use pass_app::{Body, Role};

use crate::{Buffer, Classifications, keywords, parse};

/// Read off the keywords themselves, so that a new sticky buffer needs no entry here.
static STICKY: LazyLock<HashMap<Buffer, &str>> = LazyLock::new(|| {
    let (mut names, classes) = (HashMap::default(), Classifications::standard());
    for name in keywords::flags() {
        let text = format!("alert ip any any -> any any ({name}; content:\"a\"; sid:1;)");
        let parsed = parse(&[("", &text)], &classes);
        for part in parsed.rules.iter().flat_map(|rule| &rule.parts) {
            names.entry(part.buffer).or_insert(name);
        }
    }
    names
});

impl Buffer {
    /// The keyword that selects it, if there is one.
    pub fn sticky_keyword(self) -> Option<&'static str> {
        match self {
            Self::Payload => Some("pkt_data"),
            Self::Body(Body::Script) => Some("js_data"),
            _ => STICKY.get(&self).copied(),
        }
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (*self, self.sticky_keyword()) {
            (Self::Payload, _) => out.write_str("payload"),
            (_, Some(keyword)) => out.write_str(keyword),
            (Self::Field(field), None) => match field.role() {
                Role::Event(name) | Role::Frame(name) => {
                    write!(out, "{}.{name}", field.protocols())
                }
                Role::Buffer { .. } => out.write_str(&dotted(&format!("{field:?}"))),
            },
            (Self::File(fact), None) => out.write_str(&dotted(&format!("File{fact:?}"))),
            (other, None) => write!(out, "{other:?}"),
        }
    }
}

/// `TlsCertChainLen` becomes `tls.cert_chain_len`.
fn dotted(camel: &str) -> String {
    let mut name = String::new();
    for c in camel.chars() {
        if c.is_ascii_uppercase() && !name.is_empty() {
            name.push(if name.contains('.') { '_' } else { '.' });
        }
        name.push(c.to_ascii_lowercase());
    }
    name
}

#[cfg(test)]
mod tests {
    use pass_app::{Field, FileFact};

    use super::*;

    #[test]
    fn a_buffer_is_named_as_rules_name_it() {
        let names = [
            (Buffer::Payload, "payload"),
            (Buffer::Field(Field::HttpUriRaw), "http.uri.raw"),
            (Buffer::Field(Field::TlsRandom), "tls.random"),
            (Buffer::Body(Body::File), "file.data"),
            (Buffer::File(FileFact::Name), "file.name"),
            (Buffer::File(FileFact::Size), "file.size"),
        ];
        names.iter().for_each(|(buffer, name)| assert_eq!(buffer.to_string(), *name));
    }
}
