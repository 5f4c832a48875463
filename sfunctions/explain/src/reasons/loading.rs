//! Why there is no such rule.

use crate::{Cause, Explanation, Reason, Sought};

pub(crate) fn absent(sought: &Sought) -> Explanation {
    let Sought { id, rejected, notices, comment, .. } = sought;
    let (reason, place) = match (rejected.first(), notices.first(), comment) {
        (Some(problem), ..) => (
            Reason::new(Cause::RuleRejected, format!("The rule is rejected: {problem}."))
                .advise("Correct it there. `pass-engine -T` checks rules without a capture."),
            Some((problem.file.to_string(), problem.at.line)),
        ),
        (_, Some(notice), _) if id.gid.is_none() => (
            Reason::new(Cause::RuleRejected, format!("The rule is not loaded: {notice}.")),
            Some((notice.file.to_string(), notice.at.line)),
        ),
        (.., Some((file, line))) => (
            Reason::new(Cause::RuleCommentedOut, "The rule is commented out.")
                .advise("Take away the # in front of it."),
            Some((file.clone(), *line as u32)),
        ),
        _ => (
            Reason::new(Cause::RuleMissing, format!("No rule file has sid {id}."))
                .advise("Name its file with -S. A rule whose sid cannot be read is listed by -T."),
            None,
        ),
    };
    let (file, line) = place.unzip();
    Explanation { gid: id.gid, sid: id.sid, file, line, reason, ..Explanation::default() }
}
