//! One compiled rule set under several bindings, and several sets side by side.

use pass_ids::Library;
use pass_protocol::tables::{Entry, Scope, Tenant};

use crate::harness::{Engine, Frame, catch_all, compile, library};
use crate::wire::{CLIENT, Connection, talk};

/// Two tenants on VLANs 10 and 20, each with its prefix and the name of its rule set.
fn on_vlans(library: Library, tenants: [(&str, &str); 2]) -> Engine {
    let mut engine = Engine::of(library);
    engine.document.entries.clear();
    for ((prefix, rule_set), vlan) in tenants.into_iter().zip([10, 20]) {
        engine.document.tenants.push(Tenant {
            id: vlan,
            generation: 1,
            name: format!("tenant-{vlan}"),
            weight: 1,
            scope: vec![Scope { prefix: prefix.parse().unwrap(), vlan: Some(vlan), vni: None }],
            ..Tenant::default()
        });
        let mut entry = Entry { fid: vlan.into(), tenant: vlan, ..catch_all() };
        entry.chain[0].rule_set = Some(rule_set.into());
        engine.document.entries.push(entry);
    }
    engine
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
    let engine =
        on_vlans(library(&[("all", &[&set])]), [("10.1.0.0/16", "all"), ("10.2.0.0/16", "all")]);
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
    let sets = library(&[("a", &[&own("alfa"), &shared]), ("b", &[&shared, &own("bravo")])]);
    let engine = on_vlans(sets, [("10.0.0.0/8", "a"), ("10.0.0.0/8", "b")]);
    let flows = [says(10, "10.0.0.1", "login bravo"), says(20, "10.0.0.1", "login bravo")];
    assert_eq!(vlans_and_sids(&engine, &flows), [(10, 100), (20, 1), (20, 100)]);
}

#[test]
fn thresholds_and_xbits_are_kept_by_tenant() {
    let rules = "alert tcp any any -> any any (content:\"a\"; xbits:set,b,track ip_src; threshold:type limit,track by_rule,count 1,seconds 9; sid:1;)\n\
                 alert tcp any any -> any any (content:\"b\"; xbits:isset,b,track ip_src; sid:2;)";
    let engine =
        on_vlans(library(&[("all", &[&compile(rules, true)])]), [("10.0.0.0/8", "all"); 2]);
    let flows = [says(10, "10.0.0.1", "a"), says(20, "10.0.0.1", "b"), says(20, "10.0.0.2", "a")];
    assert_eq!(vlans_and_sids(&engine, &flows), [(10, 1), (20, 1)]);
}

#[test]
fn a_mask_silently_enables_the_setters_that_its_rules_need() {
    let rules = "drop tcp any any -> any any (content:\"one\"; flowbits:set,a; sid:1;)\n\
                 alert tcp any any -> any any (content:\"two\"; flowbits:isset,a; flowbits:set,b; sid:2;)\n\
                 alert tcp any any -> any any (msg:\"ET EXPLOIT x\"; content:\"three\"; flowbits:isset,b; sid:3;)\n\
                 alert tcp any any -> any any (content:\"three\"; sid:4;)";
    let mut engine = Engine::new(rules).inline();
    engine.document.entries[0].chain[0].categories = Some(vec!["exploit".into()]);
    let frames = talk(&[b"one two three"]);
    let run = engine.run(&frames);
    assert_eq!((run.sids(), run.forwarded), (vec![3], frames));
}

#[test]
fn an_undefined_variable_disables_its_rule_until_it_is_defined() {
    let mut engine = Engine::new("alert tcp any any -> $DB_NET any (sid:1;)");
    assert_eq!(engine.run(&talk(&[])).alerts.len(), 0);
    engine.document.device.variables.insert("DB_NET".into(), "192.0.2.0/24".into());
    assert_eq!(engine.run(&talk(&[])).sids(), [1]);
}
