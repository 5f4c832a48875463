//! Keywords that name what the decoder, TCP or a parser has found: an event, or a frame.

use pass_app::{Field, Protocols, Role};

use super::{Keyword, fields, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown, suggestion};
use crate::value::maybe_quoted;
use crate::{Buffer, Comparison, PacketCheck, Test};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["app-layer-event"],
        "PROTOCOL.EVENT|EVENT",
        "A parser raised this in the message, or detection did on the packet.",
        app_event,
    ),
    valued(&["decode-event"], "EVENT", "The packet's headers show this.", |draft, name| {
        packet_event(draft, "decoder.", name)
    }),
    valued(
        &["stream-event"],
        "EVENT",
        "The packet shows this of its connection.",
        |draft, name| packet_event(draft, "stream.", name),
    ),
    valued(&["engine-event"], "decoder.EVENT|stream.EVENT", "Either of those.", |draft, name| {
        packet_event(draft, "", name)
    }),
    valued(&["frame"], "[PROTOCOL.]FRAME", "A sticky buffer: one frame's bytes as sent.", frame),
];

/// Holds of any field that is there.
pub(super) const IS_THERE: Test = Test::Size(Comparison { min: 0, max: u64::MAX, negated: false });

/// Each under its full name.
pub(super) fn packet_events() -> impl Iterator<Item = (String, PacketCheck)> {
    let decoder = pass_decode::Event::all()
        .map(|event| (format!("decoder.{}", event.name()), PacketCheck::DecodeEvent(event)));
    let flow = pass_flow::Event::ALL.iter();
    decoder.chain(flow.map(|&event| (event.name().into(), PacketCheck::FlowEvent(event))))
}

pub(super) fn event_name(field: Field) -> Option<&'static str> {
    if let Role::Event(name) = field.role() { Some(name) } else { None }
}

pub(super) fn frame_name(field: Field) -> Option<&'static str> {
    if let Role::Frame(name) = field.role() { Some(name) } else { None }
}

/// The events or the frames of some protocols.
pub(super) fn named(
    protocols: Protocols,
    name_of: fn(Field) -> Option<&'static str>,
) -> impl Iterator<Item = (&'static str, Field)> {
    let all = Field::ALL.iter().filter(move |it| it.protocols().shared_with(protocols).is_some());
    all.filter_map(move |&field| Some((name_of(field)?, field)))
}

fn never_raised<'a>(written: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    format!("PASS never raises the event {}{}", Shown(written), suggestion(name, known))
}

fn packet_event(draft: &mut Draft, prefix: &str, name: &str) -> Outcome {
    let (name, all) = (maybe_quoted(name), packet_events().collect::<Vec<_>>());
    let known = || all.iter().filter_map(|(full, check)| Some((full.strip_prefix(prefix)?, check)));
    let (_, check) = known()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .ok_or_else(|| never_raised(name, name, known().map(|(name, _)| name)))?;
    draft.rule.checks.push(check.clone());
    Ok(())
}

fn app_event(draft: &mut Draft, written: &str) -> Outcome {
    let written = maybe_quoted(written);
    let Some((protocol, name)) = written.split_once('.') else {
        return packet_event(draft, "", written);
    };
    // Suricata's rules also write `dns.not_a_request`.
    let name = &name.replace("not_a_", "not_");
    let protocols = Protocols::named(protocol);
    let known = || protocols.into_iter().flat_map(|protocols| named(protocols, event_name));
    let (_, event) = known()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .ok_or_else(|| never_raised(written, name, known().map(|(name, _)| name)))?;
    fields::add(draft, event, IS_THERE)
}

fn frame(draft: &mut Draft, written: &str) -> Outcome {
    let written = maybe_quoted(written);
    let prefixed =
        written.split_once('.').and_then(|(head, rest)| Some((Protocols::named(head)?, rest)));
    let (protocols, name) = prefixed
        .or(draft.rule.header.app.map(|app| (app, written)))
        .ok_or("name the frame's protocol, before it or in the header")?;
    let known = || named(protocols, frame_name);
    let (_, frame) =
        known().find(|(known, _)| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known: Vec<_> = known().map(|(name, _)| name).collect();
            format!("{protocols} has no frame {}, only {}", Shown(name), known.join(", "))
        })?;
    draft.narrow(protocols)?;
    if draft.parts.has_tests(Buffer::Payload) {
        return Err("a rule on a frame cannot also test the stream, or another frame".into());
    }
    fields::add(draft, frame, IS_THERE)?;
    // A frame's bytes are the raw bytes of a message that has this field.
    draft.parts.select(Buffer::Payload, Vec::new())
}
