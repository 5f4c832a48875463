//! PFW: allow or deny by fid, without state.

use pass_protocol::DropReason;
use pass_protocol::tables::{Action, Step};
use pass_sdk::{Fid, Function, HeaderHalf, Outcome};

use crate::parse::Headers;

pub(crate) struct Pfw;

impl Function for Pfw {
    type Config = Step;
    type Rule = Action;

    fn add_rule(&self, fid: Fid, step: &Step) -> Result<Action, String> {
        step.action.ok_or_else(|| format!("fid {fid}: pfw needs an action"))
    }
}

impl HeaderHalf for Pfw {
    type Headers<'a> = Headers<'a>;
    type State = ();
    type Reason = DropReason;

    fn header(&self, action: &Action, _: &Headers, _: &mut ()) -> Outcome<DropReason> {
        match action {
            Action::Allow => Outcome::Leave,
            Action::Deny => Outcome::Drop(DropReason::Policy),
        }
    }
}
