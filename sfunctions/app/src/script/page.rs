//! The `<script>` elements of an HTML page.

pub(super) enum Found {
    Byte(u8),
    End,
}

const OPENING: &[u8] = b"<script";
const CLOSING: &[u8] = b"</script";

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Markup,
    /// In the opening tag.
    Attributes,
    BeforeValue,
    Value {
        quote: u8,
    },
    Script,
}

#[derive(Default)]
pub(super) struct Page {
    place: Place,
    /// What may be the start of the next tag of interest, as it was written.
    held: Vec<u8>,
}

impl Page {
    pub fn push(&mut self, mut bytes: &[u8], out: &mut impl FnMut(Found)) {
        loop {
            if self.place == Place::Markup && self.held.is_empty() {
                bytes = &bytes[memchr::memchr(b'<', bytes).unwrap_or(bytes.len())..];
            }
            let Some(&byte) = bytes.split_off_first() else { return };
            self.take(byte, out);
        }
    }

    fn take(&mut self, byte: u8, out: &mut impl FnMut(Found)) {
        self.place = match (self.place, byte) {
            (Place::Markup | Place::Script, _) => return self.seek_tag(byte, out),
            (Place::Value { quote }, _) if byte != quote => self.place,
            (Place::BeforeValue, b'"' | b'\'') => Place::Value { quote: byte },
            (Place::BeforeValue, _) if byte.is_ascii_whitespace() => self.place,
            (_, b'>') => Place::Script,
            (Place::Attributes, b'=') => Place::BeforeValue,
            _ => Place::Attributes,
        };
    }

    fn seek_tag(&mut self, byte: u8, out: &mut impl FnMut(Found)) {
        let in_script = self.place == Place::Script;
        match if in_script { CLOSING } else { OPENING }.get(self.held.len()) {
            Some(next) if next.eq_ignore_ascii_case(&byte) => self.held.push(byte),
            None if byte.is_ascii_whitespace() || matches!(byte, b'/' | b'>') => {
                self.held.clear();
                if in_script {
                    out(Found::End);
                }
                self.place = if in_script { Place::Markup } else { Place::Attributes };
                self.take(byte, out);
            }
            _ => {
                let text = self.held.drain(..).chain(Some(byte).filter(|&byte| byte != b'<'));
                text.filter(|_| in_script).for_each(|byte| out(Found::Byte(byte)));
                self.held.extend((byte == b'<').then_some(byte));
            }
        }
    }

    pub fn finish(&mut self, out: &mut impl FnMut(Found)) {
        if self.place == Place::Script {
            self.held.drain(..).for_each(|byte| out(Found::Byte(byte)));
            out(Found::End);
        }
    }
}
