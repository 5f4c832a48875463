//! Decides which buffer each test reads, and whose cursor it shares.

use pass_app::{Body, Field, Role};

use crate::dialect::Dialect;
use crate::problem::{Outcome, Shown};
use crate::{Buffer, Content, Lookup, MAX_REGISTERS, Operand, Part, Test, Transform};

/// A list of tests: a part's own, or those after its `base64_data`.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    part: usize,
    decoded: bool,
}

/// The buffer that the rule last named.
struct Sticky {
    buffer: Buffer,
    /// For the part that the next test starts, if `place` is `None`.
    transforms: Vec<Transform>,
    place: Option<Place>,
    /// Something tests the buffer.
    used: bool,
}

#[derive(Default)]
pub(crate) struct Parts<'a> {
    parts: Vec<Part>,
    sticky: Option<Sticky>,
    last_content: Option<Place>,
    /// Where the last test went that a relative one can follow.
    last_anchor: Option<Place>,
    /// The part that holds the `base64_decode`.
    base64: Option<usize>,
    registers: Vec<&'a str>,
    /// The newest content has left the sticky buffer, as it can in Snort 2.
    has_moved_out: bool,
    /// Where the cursor is back at the start, and how many tests came before that.
    rewound: Option<(Place, usize)>,
    /// The newest content has `startswith`, which its depth alone does not tell.
    pub starts_with: bool,
}

/// A transaction may have several of these, and each mention may match a different one.
fn repeats(buffer: Buffer) -> bool {
    match buffer {
        Buffer::Field(field) => field.role() == Role::Buffer { repeats: true },
        Buffer::File(_) => true,
        buffer => buffer == Buffer::Body(Body::File),
    }
}

fn is_empty(part: &Part) -> bool {
    part.tests.is_empty() && part.lookups.is_empty()
}

/// Gives two old spellings the meaning that Suricata gives them.
fn tidy(part: &mut Part, dialect: Dialect) {
    let from_zero = dialect != Dialect::Suricata;
    let at = Operand::Number(if from_zero { 0 } else { 1 });
    let at_end = Test::IsDataAt { at, relative: true, negated: true, from_zero };
    // In Suricata this stands for `endswith` also after a negated content, which leaves the cursor.
    part.tests.dedup_by(|next, previous| match previous {
        Test::Content(content) if *next == at_end && !(from_zero && content.negated) => {
            content.ends_with = true;
            true
        }
        _ => false,
    });
    // Hex digits, which rules write in either case.
    if matches!(part.buffer, Buffer::Field(Field::TlsCertSerial | Field::TlsCertFingerprint)) {
        for test in &mut part.tests {
            if let Test::Content(content) = test {
                content.nocase = true;
            }
        }
    }
    if dialect == Dialect::Snort3 && seeks_spaces_in_uri(part) {
        part.transforms.insert(0, Transform::QuerySpaces);
    }
    part.tests.shrink_to_fit();
}

/// Snort 3 turns a query's `+` into a space. That costs a copy, so only these parts get it.
fn seeks_spaces_in_uri(part: &Part) -> bool {
    let seeks = |signs: &[&str]| {
        part.tests.iter().any(|test| {
            let text = match test {
                Test::Content(content) => &content.bytes,
                Test::Pcre { regex, .. } => regex.pattern.as_bytes(),
                _ => return false,
            };
            signs.iter().any(|sign| memchr::memmem::find(text, sign.as_bytes()).is_some())
        })
    };
    let seeks_plus =
        |test: &Test| matches!(test, Test::Content(plus) if plus.bytes.contains(&b'+'));
    part.buffer == Buffer::Field(Field::HttpUri)
        && seeks(&[" ", r"\s", r"\x20"])
        && !seeks(&[r"\+", r"\x2b", r"\x2B"])
        && !part.tests.iter().any(seeks_plus)
}

/// Makes a test count from the start of its buffer, and returns whether it moves the cursor.
fn from_start(test: &mut Test) -> bool {
    let (relative, moves) = match test {
        Test::Content(Content { relative, negated, .. }) | Test::Pcre { relative, negated, .. } => {
            (relative, !*negated)
        }
        Test::IsDataAt { relative, .. } | Test::Base64 { relative, .. } => (relative, false),
        Test::Asn1(test) => (&mut test.relative, false),
        Test::ByteTest(test) => (&mut test.read.relative, false),
        Test::ByteJump(jump) => (&mut jump.read.relative, true),
        Test::ByteExtract(extract) => (&mut extract.read.relative, true),
        Test::ByteMath(math) => (&mut math.read.relative, true),
        Test::Ber(step) => (&mut step.relative, true),
        _ => return false,
    };
    *relative = false;
    moves
}

impl<'a> Parts<'a> {
    pub fn sticky(&self) -> Option<Buffer> {
        self.sticky.as_ref().map(|sticky| sticky.buffer)
    }

    /// The sticky buffer has no test yet, and a content of the payload came before it.
    pub fn could_be_modifier(&self) -> bool {
        let in_payload = |place: Place| self.parts[place.part].buffer == Buffer::Payload;
        self.sticky.as_ref().is_some_and(|sticky| !sticky.used)
            && self.last_content.is_some_and(in_payload)
    }

    pub fn is_decoded(&self) -> bool {
        self.sticky.as_ref().and_then(|sticky| sticky.place).is_some_and(|place| place.decoded)
    }

    /// Makes later tests read `buffer`. Named again, a buffer goes on from its cursor.
    pub fn select(&mut self, buffer: Buffer, transforms: Vec<Transform>) -> Outcome {
        if self.sticky() != Some(buffer) {
            self.deselect()?;
        }
        let resumes = transforms.is_empty() && !repeats(buffer);
        let place = self.find_plain(buffer).filter(|_| resumes);
        self.sticky = Some(Sticky { buffer, transforms, place, used: place.is_some() });
        Ok(())
    }

    /// As Snort 3 names a buffer: its cursor goes back to the start.
    pub fn select_from_start(&mut self, buffer: Buffer) -> Outcome {
        self.select(buffer, Vec::new())?;
        let sticky = self.sticky.as_mut().expect("it has just been selected");
        sticky.used |= buffer == Buffer::Payload;
        self.rewound = sticky.place.map(|place| (place, self.parts[place.part].tests.len()));
        Ok(())
    }

    /// Follows each option, since only then is it known whether its test is relative.
    pub fn settle(&mut self) {
        if let Some((place, before)) = self.rewound
            && self.tests(place)[before..].iter_mut().any(from_start)
        {
            self.rewound = None;
        }
    }

    pub fn deselect(&mut self) -> Outcome {
        match self.sticky.take() {
            Some(sticky) if !sticky.used && self.find_plain(sticky.buffer).is_none() => {
                Err("the sticky buffer that was named last is followed by no test".into())
            }
            _ => Ok(()),
        }
    }

    /// A transform applies to the tests after it, which start a part of their own.
    pub fn transform(&mut self, transform: Transform) -> Outcome {
        let sticky = self.sticky.as_mut().ok_or("a transform must follow a sticky buffer")?;
        if let Some(place) = sticky.place.take() {
            if place.decoded {
                return Err("base64_data takes no transforms".into());
            }
            if !sticky.transforms.is_empty() {
                return Err("name the buffer again before giving it other transforms".into());
            }
        }
        sticky.transforms.push(transform);
        Ok(())
    }

    /// Adds a test to the sticky buffer, or else to the payload.
    pub fn push(&mut self, test: Test) {
        let place = self.current();
        self.push_at(place, test);
    }

    /// Like [`Self::push`], but without a sticky buffer a relative test joins the one before it.
    pub fn push_following(&mut self, relative: bool, test: Test) {
        let place = self.following(relative);
        self.push_at(place, test);
    }

    /// Adds a test that names its own buffer.
    pub fn push_to(&mut self, buffer: Buffer, test: Test) {
        let place = self.plain(buffer);
        self.push_at(place, test);
    }

    /// Adds a test that no modifier or relative test can refer to.
    pub fn push_aside(&mut self, buffer: Buffer, test: Test) {
        let place =
            if repeats(buffer) { self.start(buffer, Vec::new()) } else { self.plain(buffer) };
        self.tests(place).push(test);
    }

    /// Of the sticky buffer.
    pub fn look_up(&mut self, lookup: Lookup) -> Outcome {
        match self.sticky().filter(|_| !self.is_decoded()) {
            Some(Buffer::File(_)) if lookup.ask.changes() => {
                return Err("set and unset cannot be used on a file's name or type".into());
            }
            Some(Buffer::Field(_) | Buffer::Header(_) | Buffer::File(_)) => {}
            _ => {
                return Err(
                    "this must follow a sticky buffer that comes whole, such as dns.query \
                            or ip.src: not the payload, a body or base64_data"
                        .into(),
                );
            }
        }
        let place = self.current();
        self.parts[place.part].lookups.push(lookup);
        Ok(())
    }

    pub fn has_tests(&self, buffer: Buffer) -> bool {
        self.find_plain(buffer).is_some_and(|place| !self.parts[place.part].tests.is_empty())
    }

    /// The content that `nocase`, `depth` and the like modify.
    pub fn last_content(&mut self) -> Outcome<&mut Content> {
        let in_buffer =
            |buffer| self.last_content.filter(|last| self.parts[last.part].buffer == buffer);
        let place = match &self.sticky {
            Some(sticky) if !self.has_moved_out => {
                sticky.place.or_else(|| in_buffer(sticky.buffer))
            }
            _ => self.last_content,
        };
        let content = place.and_then(|place| {
            self.tests(place).iter_mut().rev().find_map(|test| match test {
                Test::Content(content) => Some(content),
                _ => None,
            })
        });
        content.ok_or_else(|| "there is no content before it in this buffer".into())
    }

    /// Moves the payload's last content to `buffer`, as `http_uri` and its kind do.
    pub fn move_content(&mut self, buffer: Buffer, dialect: Dialect) -> Outcome {
        if self.sticky.is_some() && dialect == Dialect::Snort2 {
            return self.move_out(buffer);
        }
        if self.sticky.is_some() {
            return Err("a sticky buffer is still in force: end it with pkt_data first".into());
        }
        let payload = self.plain(Buffer::Payload);
        let tests = self.tests(payload);
        let index = tests.iter().rposition(|test| matches!(test, Test::Content(_))).ok_or(
            "there is no content before it (to name a sticky buffer, write the dotted name, such \
             as http.uri)",
        )?;
        let content = tests.remove(index);
        let anchor = self.last_anchor.filter(|_| index < self.parts[payload.part].tests.len());
        if self.parts.last().is_some_and(is_empty) {
            self.parts.pop();
        }
        let starts_with = self.starts_with;
        self.push_to(buffer, content);
        self.starts_with = starts_with;
        self.last_anchor = anchor.or(self.last_anchor);
        Ok(())
    }

    /// In Snort 2 a modifier beats the sticky buffer, which stays in force for later tests.
    fn move_out(&mut self, buffer: Buffer) -> Outcome {
        let place = self.sticky.as_ref().and_then(|sticky| sticky.place);
        let place = place.filter(|&place| self.last_content == Some(place));
        let content = place
            .and_then(|place| self.tests(place).pop_if(|test| matches!(test, Test::Content(_))))
            .ok_or("there is no content just before it")?;
        self.push_to(buffer, content);
        self.has_moved_out = true;
        Ok(())
    }

    pub fn decode_base64(&mut self, bytes: Option<u32>, offset: u32, relative: bool) -> Outcome {
        if self.base64.is_some() {
            return Err("a rule can decode only once".into());
        }
        let place = self.following(true);
        self.base64 = Some(place.part);
        self.tests(place).push(Test::Base64 { bytes, offset, relative, then: Vec::new() });
        Ok(())
    }

    pub fn select_base64(&mut self) -> Outcome {
        let part = self.base64.ok_or("there is no base64_decode before it")?;
        self.deselect()?;
        self.sticky = Some(Sticky {
            buffer: self.parts[part].buffer,
            transforms: Vec::new(),
            place: Some(Place { part, decoded: true }),
            used: true,
        });
        Ok(())
    }

    pub fn define_register(&mut self, name: &'a str) -> Outcome<u8> {
        if name.is_empty() {
            return Err("the result needs a name".into());
        }
        if self.registers.len() == MAX_REGISTERS {
            return Err(format!("a rule can name at most {MAX_REGISTERS} results"));
        }
        self.registers.push(name);
        Ok(self.registers.len() as u8 - 1)
    }

    /// Of two results with one name, Suricata reads the first.
    pub fn register(&self, name: &str) -> Outcome<u8> {
        let index = self.registers.iter().position(|known| *known == name);
        index.map(|index| index as u8).ok_or_else(|| {
            format!(
                "{} is no number, and no earlier byte_extract or byte_math names it",
                Shown(name)
            )
        })
    }

    pub fn finish(mut self, dialect: Dialect) -> Outcome<Vec<Part>> {
        self.deselect()?;
        if self.base64.is_some_and(|part| self.tests(Place { part, decoded: true }).is_empty()) {
            return Err("base64_decode needs base64_data, and a test after that".into());
        }
        self.parts.retain(|part| !is_empty(part));
        self.parts.iter_mut().for_each(|part| tidy(part, dialect));
        self.parts.shrink_to_fit();
        Ok(self.parts)
    }

    fn current(&mut self) -> Place {
        let Some(mut sticky) = self.sticky.take() else { return self.plain(Buffer::Payload) };
        let place = sticky.place.unwrap_or_else(|| {
            if sticky.transforms.is_empty() && !repeats(sticky.buffer) {
                self.plain(sticky.buffer)
            } else {
                self.start(sticky.buffer, sticky.transforms.clone())
            }
        });
        (sticky.place, sticky.used) = (Some(place), true);
        self.sticky = Some(sticky);
        place
    }

    fn following(&mut self, relative: bool) -> Place {
        let anchor = self.last_anchor.filter(|_| relative && self.sticky.is_none());
        anchor.unwrap_or_else(|| self.current())
    }

    fn find_plain(&self, buffer: Buffer) -> Option<Place> {
        let is_plain = |part: &Part| part.buffer == buffer && part.transforms.is_empty();
        self.parts.iter().rposition(is_plain).map(|part| Place { part, decoded: false })
    }

    fn plain(&mut self, buffer: Buffer) -> Place {
        self.find_plain(buffer).unwrap_or_else(|| self.start(buffer, Vec::new()))
    }

    fn start(&mut self, buffer: Buffer, transforms: Vec<Transform>) -> Place {
        self.parts.push(Part { buffer, transforms, tests: Vec::new(), lookups: Vec::new() });
        Place { part: self.parts.len() - 1, decoded: false }
    }

    fn push_at(&mut self, place: Place, test: Test) {
        if matches!(test, Test::Content(_)) {
            (self.last_content, self.starts_with, self.has_moved_out) = (Some(place), false, false);
        }
        self.last_anchor = Some(place);
        self.tests(place).push(test);
    }

    fn tests(&mut self, place: Place) -> &mut Vec<Test> {
        let tests = &mut self.parts[place.part].tests;
        if !place.decoded {
            return tests;
        }
        let decoded = tests.iter_mut().find_map(|test| match test {
            Test::Base64 { then, .. } => Some(then),
            _ => None,
        });
        decoded.expect("a decoded place is made only for the part that decodes")
    }
}
