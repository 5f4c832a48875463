//! The `modbus` keyword.

use pass_app::Field;
use pass_app::modbus::{Adu, Category, Span, Table};

use super::fields::add;
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{arguments, choose, comparison, maybe_quoted, negation, once, split_word};
use crate::{Comparison, Predicate, Test};

const CATEGORIES: &[(&str, &[Category])] = &[
    ("assigned", &[Category::Assigned]),
    ("unassigned", &[Category::Unassigned]),
    ("public", &[Category::Assigned, Category::Unassigned]),
    ("user", &[Category::User]),
    ("reserved", &[Category::Reserved]),
    ("all", &[Category::Assigned, Category::Unassigned, Category::User, Category::Reserved]),
];
const TABLES: &[(&str, Table)] = &[
    ("discretes", Table::Discretes),
    ("coils", Table::Coils),
    ("input", Table::Input),
    ("holding", Table::Holding),
];

#[derive(Clone, Copy)]
enum Action {
    Function(Comparison),
    Category { negated: bool, any_of: &'static [Category] },
    Access { writes: bool, table: Option<Table> },
}

#[derive(Default)]
struct Request {
    unit: Option<Comparison>,
    action: Option<Action>,
    subfunction: Option<Comparison>,
    address: Option<Comparison>,
    value: Option<Comparison>,
}

/// What is not asked for holds, and what is asked for must be there.
fn fits(wanted: Option<Comparison>, found: Option<impl Into<u64>>) -> bool {
    wanted.is_none_or(|wanted| found.is_some_and(|found| wanted.holds(found.into())))
}

impl Request {
    fn holds(&self, adu: Adu) -> bool {
        let is_action = |action| match action {
            Action::Function(code) => {
                code.holds(adu.code.into()) && fits(self.subfunction, adu.subfunction())
            }
            Action::Category { negated, any_of } => {
                adu.category().is_some_and(|category| any_of.contains(&category)) != negated
            }
            Action::Access { table: Some(table), .. } if adu.table() != Some(table) => false,
            Action::Access { writes: false, .. } => adu.reads() && self.touches(adu, adu.read()),
            Action::Access { writes: true, .. } => {
                adu.writes() && self.touches(adu, adu.written().map(|(span, _)| span))
            }
        };
        fits(self.unit, Some(adu.unit)) && self.action.is_none_or(is_action)
    }

    fn touches(&self, adu: Adu, span: Option<Span>) -> bool {
        let Some(address) = self.address else { return true };
        let Some(span) = span.filter(|span| span.quantity > 0) else { return false };
        let first = u64::from(span.address) + 1;
        if self.value.is_some() {
            let values = (0..span.quantity).map_while(|index| adu.value(index));
            let mut items = values.zip(first..);
            return items.any(|(value, at)| address.holds(at) && fits(self.value, Some(value)));
        }
        // A range is met at one of its own ends or of the span's.
        let last = first + u64::from(span.quantity) - 1;
        [first, last, address.min.clamp(first, last)].into_iter().any(|at| address.holds(at))
    }

    fn read_setting(&mut self, setting: &str) -> Outcome {
        type Read = fn(&mut Request, &str) -> Outcome;
        const SETTINGS: &[(&str, Read)] = &[
            ("unit", |it, text| once(&mut it.unit, "unit", comparison::<u8>(text)?)),
            ("function", |it, text| once(&mut it.action, "function or access", function(text)?)),
            ("access", |it, text| once(&mut it.action, "function or access", access(text)?)),
            ("subfunction", |it, text| {
                once(&mut it.subfunction, "subfunction", comparison::<u16>(text)?)
            }),
            ("address", |it, text| once(&mut it.address, "address", comparison::<u32>(text)?)),
            ("value", |it, text| once(&mut it.value, "value", comparison::<u16>(text)?)),
        ];
        let (name, text) = split_word(setting);
        choose(name, SETTINGS)?(self, text)
    }

    fn check(&self) -> Outcome {
        let writes = matches!(self.action, Some(Action::Access { writes: true, .. }));
        if self.subfunction.is_some() && !matches!(self.action, Some(Action::Function(_))) {
            Err("a subfunction needs a function's number".into())
        } else if self.address.is_some() && !matches!(self.action, Some(Action::Access { .. })) {
            Err("an address needs an access".into())
        } else if self.value.is_some() && !(writes && self.address.is_some()) {
            Err("a value needs a write access and an address".into())
        } else {
            Ok(())
        }
    }
}

fn function(text: &str) -> Outcome<Action> {
    let (negated, name) = negation(text);
    if name.starts_with(char::is_alphabetic) {
        return Ok(Action::Category { negated, any_of: choose(name, CATEGORIES)? });
    }
    comparison::<u8>(text).map(Action::Function)
}

fn access(text: &str) -> Outcome<Action> {
    let (kind, table) = split_word(text);
    let writes = choose(kind, &[("read", false), ("write", true)])?;
    let table = if table.is_empty() { None } else { Some(choose(table, TABLES)?) };
    if writes && matches!(table, Some(Table::Discretes | Table::Input)) {
        return Err("only coils and holding registers can be written".into());
    }
    Ok(Action::Access { writes, table })
}

pub(super) fn parse(draft: &mut Draft, value: &str) -> Outcome {
    let mut request = Request::default();
    arguments(maybe_quoted(value)).try_for_each(|setting| request.read_setting(setting))?;
    request.check()?;
    let holds = move |bytes: &[u8]| Adu::parse(bytes).is_some_and(|adu| request.holds(adu));
    add(draft, Field::ModbusRequest, Test::Predicate(Predicate::new(value.into(), holds)))
}
