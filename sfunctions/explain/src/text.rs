//! The answer, for a terminal.

use std::fmt::{self, Display, Formatter};

use pass_rules::Printable;

use crate::excerpt::Excerpt;
use crate::spelling::counted;
use crate::{End, Explanation, Flow, Reason, RuleId};

/// Rules, names and notes are other people's text, so all that is written passes through here.
fn row(out: &mut Formatter, label: &str, text: &str) -> fmt::Result {
    writeln!(out, "  {label:<8}{}", Printable(text))
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut title = format!("sid {}", RuleId { gid: self.gid, sid: self.sid });
        title
            .extend(self.msg.iter().filter(|msg| !msg.is_empty()).map(|msg| format!(" \"{msg}\"")));
        title.extend(
            self.file.as_ref().zip(self.line).map(|(file, line)| format!(" ({file}:{line})")),
        );
        match self.alerts {
            0 => writeln!(out, "{} does not alert.", Printable(&title))?,
            alerts => writeln!(out, "{} fires: {}.", Printable(&title), counted(alerts, "alert"))?,
        }
        if self.flows.is_empty() {
            write!(out, "\n{}", self.reason)?;
        }
        self.flows.iter().try_for_each(|flow| write!(out, "\n{flow}"))?;
        if self.flows_seen > 0 && !self.conditions.is_empty() {
            writeln!(
                out,
                "\nOf {}, so many get past each condition:",
                counted(self.flows_seen, "flow")
            )?;
            for tally in &self.conditions {
                writeln!(out, "{:>8}  {}", tally.flows, Printable(&tally.condition))?;
            }
        }
        if !self.notes.is_empty() {
            writeln!(out, "\nNotes")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "  {}", Printable(note)))
    }
}

impl Display for Flow {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let source = End { address: Some(self.source), port: self.source_port };
        let destination = End { address: Some(self.destination), port: self.destination_port };
        let mut title = vec![format!("{} {source} -> {destination}", self.protocol)];
        title.extend(self.app.map(String::from));
        title.extend(self.vlans.iter().map(|vlan| format!("VLAN {vlan}")));
        title.extend(self.vni.map(|vni| format!("VNI {vni}")));
        title.extend(self.tenant.as_ref().map(|tenant| format!("tenant {tenant}")));
        title.extend(self.policy.as_ref().map(|policy| format!("policy {policy}")));
        title.extend(self.first_packet.map(|number| format!("from packet {number}")));
        write!(out, "{}\n{}", Printable(&title.join(", ")), self.reason)?;
        self.also_failing
            .iter()
            .try_for_each(|condition| row(out, "also", &format!("{condition} fails")))
    }
}

impl Display for Reason {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.condition.iter().try_for_each(|condition| row(out, "fails", condition))?;
        row(out, "why", &self.why)?;
        self.bytes.iter().try_for_each(|excerpt| excerpt.fmt(out))?;
        let labels = ["advice"].into_iter().chain(std::iter::repeat(""));
        labels.zip(&self.advice).try_for_each(|(label, advice)| row(out, label, advice))
    }
}

impl Display for Excerpt {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let [before, marked, _] = &self.text;
        let packet = self.packet.map(|number| format!(", in packet {number}")).unwrap_or_default();
        let offset = self.start + self.span[0] as u64;
        row(out, "bytes", &format!("{} at offset {offset}{packet}", self.buffer))?;
        row(out, "", &self.text.concat())?;
        if offset > 0 || !marked.is_empty() {
            row(out, "", &(" ".repeat(before.len()) + &"^".repeat(marked.len().max(1))))?;
        }
        Ok(())
    }
}
