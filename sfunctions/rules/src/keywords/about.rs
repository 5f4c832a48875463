//! Keywords that name and describe a rule, and say what is logged.

use super::{Keyword, flag, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, unknown};
use crate::text::readable;
use crate::value::{choose, maybe_quoted, number, once, quoted};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(&["msg"], "\"TEXT\"", "The alert's text. `\\` escapes the next character.", msg),
    valued(&["sid"], "N", "The rule's id. Required.", |draft, value| {
        once(&mut draft.sid, "it", positive(value)?)
    }),
    valued(&["gid"], "N", "The group of the id; 1 if left out.", |draft, value| {
        once(&mut draft.gid, "it", number(value)?)
    }),
    valued(
        &["rev"],
        "N",
        "The revision. Of two rules with one id, the higher wins.",
        |draft, value| once(&mut draft.rev, "it", positive(value)?),
    ),
    valued(
        &["classtype"],
        "NAME",
        "The alert's class and default priority. An unknown class gives a notice and priority 3.",
        classtype,
    ),
    valued(&["priority"], "N", "The alert's severity; 1 is the worst.", priority),
    valued(&["metadata"], "KEY VALUE, ...", "Free-form labels.", metadata),
    valued(&["reference"], "SCHEME,ID", "Where to read more.", reference),
    valued(&["target"], "src_ip|dest_ip", "Which end is the victim.", |draft, value| {
        let end = choose(value, &[("src_ip", 0), ("dest_ip", 1)])?;
        let agrees = *draft.rule.about.target.get_or_insert(end) == end;
        if agrees { Ok(()) } else { Err("the rule already names the other end".into()) }
    }),
    flag(&["noalert"], "Logs no alert. Actions and changes to state still apply.", |draft| {
        (draft.rule.alerts, draft.rule.noalert) = (false, true);
        Ok(())
    }),
    flag(&["alert"], "Logs an alert, also for a `pass` rule.", |draft| {
        (draft.rule.alerts, draft.rule.noalert) = (true, false);
        Ok(())
    }),
    valued(
        &["tag"],
        "session|host[,N,packets|bytes|seconds][,src|dst]",
        "Logs the later packets of the flow or host, if [tagged packets](logs.md#packets) are on. The default is 256 packets.",
        super::tag::tag,
    ),
    flag(&["prefilter"], "A hint that changes no match. PASS picks its own prefilter.", |_| Ok(())),
];

fn positive(value: &str) -> Outcome<u32> {
    Some(number(maybe_quoted(value))?).filter(|&n| n != 0).ok_or_else(|| "it cannot be 0".into())
}

fn msg(draft: &mut Draft, value: &str) -> Outcome {
    let mut text = readable(quoted(value)?).into_owned();
    if text.contains('\\') {
        let mut escaped = false;
        text.retain(|c| {
            escaped = !escaped && c == '\\';
            !escaped
        });
    }
    once(&mut draft.msg, "it", text)
}

/// Of several classes or priorities, the most severe holds.
fn classtype(draft: &mut Draft, name: &str) -> Outcome {
    let class = draft.classes.get(name).cloned().unwrap_or_else(|| {
        let unknown = unknown("classtype", name, draft.classes.names());
        draft.notice = Some(format!("{unknown}: it counts as priority 3"));
        Draft::unknown_class()
    });
    if draft.class.as_ref().is_none_or(|earlier| class.priority < earlier.priority) {
        draft.class = Some(class);
    }
    Ok(())
}

fn priority(draft: &mut Draft, value: &str) -> Outcome {
    let priority: u8 = number(value)?;
    draft.priority = Some(draft.priority.map_or(priority, |earlier| earlier.min(priority)));
    Ok(())
}

fn metadata(draft: &mut Draft, value: &str) -> Outcome {
    let metadata = &mut draft.rule.about.metadata;
    if !metadata.is_empty() {
        metadata.push(',');
    }
    metadata.push_str(&readable(value));
    Ok(())
}

fn reference(_: &mut Draft, value: &str) -> Outcome {
    if value.contains(',') {
        Ok(())
    } else {
        Err("expected SCHEME,ID, such as cve,2021-44228".into())
    }
}
