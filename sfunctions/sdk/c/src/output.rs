//! Findings, counters and alerts.

use std::ffi::c_char;

use pass_sdk::{Action, Alert, Finding, Findings};

use crate::{items, text};

/// By their numbers in C.
const ACTIONS: [Action; 3] = [Action::Ignore, Action::Alert, Action::Drop];

/// A number that is no action is a slip, and had better be seen in the log.
fn action(number: u32) -> Action {
    ACTIONS.get(number as usize).copied().unwrap_or(Action::Alert)
}

#[repr(C)]
pub struct CFinding {
    end: usize,
    detail: u64,
    action: u32,
}

impl CFinding {
    pub fn new(finding: &Finding<u64>) -> Self {
        let action = ACTIONS.iter().position(|&action| action == finding.action).unwrap_or(0);
        Self { end: finding.end, detail: finding.detail, action: action as u32 }
    }

    pub fn copy_to(&self, finding: &mut Finding<u64>) {
        (finding.end, finding.detail, finding.action) =
            (self.end, self.detail, action(self.action));
    }
}

#[unsafe(no_mangle)]
extern "C" fn pass_report(findings: &mut Findings<u64>, end: usize, number: u32, detail: u64) {
    findings.add(end, action(number), detail);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_count(findings: &mut Findings<u64>, counter: *const c_char, amount: u64) {
    // SAFETY: it is a string.
    findings.count(unsafe { text(counter) }.into_owned(), amount);
}

/// Kept apart, so that C may set them in any order.
#[derive(Default)]
pub struct CAlert {
    head: Option<Alert>,
    details: Vec<(String, Vec<u8>)>,
}

impl CAlert {
    pub fn finish(self) -> Alert {
        let head = self.head.unwrap_or_else(|| Alert::new(0, ""));
        self.details.iter().fold(head, |alert, (name, value)| alert.detail(name, value))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_alert_set(
    alert: &mut CAlert,
    sid: u32,
    msg: *const c_char,
    category: *const c_char,
    severity: u8,
) {
    // SAFETY: both are strings or NULL.
    let (msg, category) = unsafe { (text(msg), text(category)) };
    alert.head = Some(Alert::new(sid, &msg).category(&category).severity(severity));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pass_alert_detail(
    alert: &mut CAlert,
    name: *const c_char,
    value: *const u8,
    length: usize,
) {
    // SAFETY: a string, and so many bytes.
    alert.details.push(unsafe { (text(name).into(), items(value, length).into()) });
}
