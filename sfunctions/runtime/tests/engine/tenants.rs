//! One compiled rule set under several bindings, and several sets side by side.

use pass_decode::Segment;
use pass_ids::{Entry, Tables};
use pass_matching::{Binding, Profile};
use pass_rules::Variables;

use crate::harness::{Engine, Frame, compile, entry};
use crate::wire::{CLIENT, Connection, talk};

fn home(network: &str) -> Variables {
    let mut variables = Variables::standard();
    variables.set_addresses("HOME_NET", network).unwrap();
    variables
}

fn on_vlans(entries: [Entry; 2]) -> Engine {
    let mut tables = Tables::new(Entry::default());
    for (entry, vlan) in entries.into_iter().zip([10, 20]) {
        tables.add(Segment { vlans: [vlan, 0], vni: 0 }, entry);
    }
    Engine::of(tables)
}

fn says(vlan: u16, client: &str, text: &str) -> Vec<Frame> {
    Connection::between(&format!("{client}:1000"), "192.0.2.1:80", Some(vlan))
        .send(CLIENT, text)
        .close()
}

fn vlans_and_sids(engine: &Engine, flows: &[Vec<Frame>]) -> Vec<(u64, u64)> {
    let run = engine.run(&flows.concat());
    run.alerts.iter().map(|alert| alert["vlan"][0].as_u64().unwrap()).zip(run.sids()).collect()
}

#[test]
fn tenants_share_a_rule_set_and_bind_its_variables_apart() {
    let set =
        compile(r#"alert tcp $HOME_NET any -> $EXTERNAL_NET any (content:"marker"; sid:1;)"#, true);
    let engine = on_vlans([
        entry(1, &[&set], &home("10.1.0.0/16")),
        entry(2, &[&set], &home("10.2.0.0/16")),
    ]);
    let flows =
        [(10, "10.1.0.1"), (10, "10.2.0.1"), (20, "10.1.0.1"), (20, "10.2.0.1"), (30, "10.1.0.1")];
    assert_eq!(
        vlans_and_sids(&engine, &flows.map(|(vlan, host)| says(vlan, host, "marker"))),
        [(10, 1), (20, 1)]
    );
}

#[test]
fn the_same_tuple_on_two_vlans_is_two_flows() {
    let engine = Engine::new(r#"alert tcp any any -> any any (content:"marker"; sid:1;)"#);
    let [mut first, mut second] =
        [10, 20].map(|vlan| Connection::between("10.0.0.1:1", "192.0.2.1:80", Some(vlan)));
    first.send(CLIENT, "mar");
    second.advance(CLIENT, 3).send(CLIENT, "ker");
    let run = engine.run(&[first.frames, second.frames].concat());
    assert_eq!((run.alerts.len(), run.report.flows), (0, 2));
}

#[test]
fn a_tenants_own_rules_run_beside_the_shared_ones_and_share_their_flowbits() {
    let shared = compile(
        r#"alert tcp any any -> any any (content:"login"; flowbits:set,in; sid:100;)"#,
        true,
    );
    let own = |text| {
        compile(
            &format!(
                "alert tcp any any -> any any (content:\"{text}\"; flowbits:isset,in; sid:1;)"
            ),
            true,
        )
    };
    let variables = Variables::standard();
    let engine = on_vlans([
        entry(1, &[&own("alfa"), &shared], &variables),
        entry(2, &[&shared, &own("bravo")], &variables),
    ]);
    let flows = [says(10, "10.0.0.1", "login bravo"), says(20, "10.0.0.1", "login bravo")];
    assert_eq!(vlans_and_sids(&engine, &flows), [(10, 100), (20, 1), (20, 100)]);
}

#[test]
fn thresholds_and_xbits_are_kept_by_tenant() {
    let rules = "alert tcp any any -> any any (content:\"a\"; xbits:set,b,track ip_src; threshold:type limit,track by_rule,count 1,seconds 9; sid:1;)\n\
                 alert tcp any any -> any any (content:\"b\"; xbits:isset,b,track ip_src; sid:2;)";
    let (set, variables) = (compile(rules, true), Variables::standard());
    let engine = on_vlans([entry(1, &[&set], &variables), entry(2, &[&set], &variables)]);
    let flows = [says(10, "10.0.0.1", "a"), says(20, "10.0.0.1", "b"), says(20, "10.0.0.2", "a")];
    assert_eq!(vlans_and_sids(&engine, &flows), [(10, 1), (20, 1)]);
}

#[test]
fn a_mask_silently_enables_the_setters_that_its_rules_need() {
    let rules = "drop tcp any any -> any any (content:\"one\"; flowbits:set,a; sid:1;)\n\
                 alert tcp any any -> any any (content:\"two\"; flowbits:isset,a; flowbits:set,b; sid:2;)\n\
                 alert tcp any any -> any any (content:\"three\"; flowbits:isset,b; sid:3;)\n\
                 alert tcp any any -> any any (content:\"three\"; sid:4;)";
    let (binding, _) =
        Binding::new(&compile(rules, true), &Variables::standard(), |rule| rule.about.sid == 3);
    let entry = Entry { profile: Profile { bindings: vec![binding] }, ..Entry::default() };
    let frames = talk(&[b"one two three"]);
    let run = Engine::of(Tables::new(entry)).inline().run(&frames);
    assert_eq!((run.sids(), run.forwarded), (vec![3], frames));
}

#[test]
fn an_undefined_variable_disables_its_rule_in_that_binding_alone() {
    let set = compile("\nalert tcp any any -> $DB_NET any (sid:1;)", true);
    let mut variables = Variables::standard();
    let (binding, problems) = Binding::new(&set, &variables, |_| true);
    assert_eq!((binding.chosen().count(), problems[0].at.line, problems[0].at.column), (0, 2, 22));
    assert!(problems[0].message.contains("DB_NET"));
    variables.set_addresses("DB_NET", "192.0.2.0/24").unwrap();
    assert_eq!(Engine::of(Tables::new(entry(0, &[&set], &variables))).run(&talk(&[])).sids(), [1]);
}
