//! Tables that break a rule of `protocol/tables.md` are refused, with the fid or tenant named.

use pass_protocol::tables::Tables;
use serde_json::{Value, json};

fn check(tenants: Value, entries: Value) -> Result<(), String> {
    let document = json!({"format": 1, "tenants": tenants, "entries": entries});
    serde_json::from_value::<Tables>(document).unwrap().check()
}

fn tenant(id: u16, scope: Value) -> Value {
    json!({"id": id, "generation": 1, "name": format!("t{id}"), "scope": scope})
}

#[track_caller]
fn assert_refused(checked: Result<(), String>, wanted: &str) {
    let found = checked.expect_err(wanted);
    assert!(found.contains(wanted), "{found:?} lacks {wanted:?}");
}

#[test]
fn the_example_of_the_specification_is_accepted() {
    let page = include_str!("../../../protocol/tables.md");
    let example = page.split("```").nth(1).unwrap().trim_start_matches("json");
    assert_eq!(serde_json::from_str::<Tables>(example).unwrap().check(), Ok(()));
    assert_refused(Tables { format: 2, ..Tables::default() }.check(), "format 2");
}

#[test]
fn a_bad_entry_is_named() {
    let nine: Vec<_> = (0..9).map(|n| json!({"function": format!("f{n}")})).collect();
    let faults = [
        ("fid", json!(1 << 20), "fid 1048576: fid 1048576 is not within"),
        ("priority", json!(0), "fid 7: priority 0"),
        ("priority", json!(1u32 << 31), "fid 7: priority 2147483648"),
        ("tenant", json!(3), "fid 7: there is no tenant 3"),
        ("match", json!({"vlan": 4095}), "fid 7: vlan 4095"),
        ("match", json!({"vni": 1 << 24}), "fid 7: vni 16777216"),
        ("match", json!({"server": "10.0.1.1/24"}), "host bits; write 10.0.1.0/24"),
        ("match", json!({"client": "10.0.0.0/8", "server": "::/0"}), "different families"),
        ("match", json!({"clientPorts": [2, 1]}), "run backwards"),
        ("match", json!({"protocol": 1, "serverPorts": [1, 2]}), "protocol 1 has no ports"),
        ("chain", json!(nine), "has 9 functions"),
        ("chain", json!([{"function": "ids"}, {"function": "ids"}]), "ids twice"),
        ("chain", json!([{"function": "a b"}]), "function name \"a b\""),
        ("chain", json!([{"function": "x".repeat(65)}]), "1 to 64 characters"),
        ("chain", json!([{"function": "ids", "ruleSet": ""}]), "rule set name"),
        ("chain", json!([{"function": "pfw"}]), "pfw needs an action"),
        ("chain", json!([{"function": "sfw", "mode": "mirror"}]), "sfw takes no mode"),
        ("chain", json!([{"function": "ids", "config": {}}]), "ids takes no config"),
        ("chain", json!([{"function": "dlp", "action": "deny"}]), "dlp takes no action"),
    ];
    for (member, value, wanted) in faults {
        let mut entry = json!({"fid": 7, "priority": 1});
        entry[member] = value;
        assert_refused(check(json!([]), json!([entry])), wanted);
    }
    let twice = json!([{"fid": 7, "priority": 1}, {"fid": 7, "priority": 2}]);
    assert_refused(check(json!([]), twice), "fid 7 is listed twice");
}

#[test]
fn a_bad_tenant_is_named() {
    let faults = [
        ("id", json!(0), "stands for the operator"),
        ("id", json!(1), "tenant 1 is listed twice"),
        ("name", json!("t1"), "tenants 1 and 2 are both named"),
        ("weight", json!(1001), "tenant 2 (\"t2\"): weight 1001"),
        ("scope", json!([{"prefix": "10.0.0.1/8"}]), "host bits"),
        ("scope", json!([{"prefix": "10.0.0.0/8", "vlan": 0}]), "vlan 0"),
        ("scope", json!([{"prefix": "10.0.0.0/8", "vlan": 1, "vni": 1}]), "both a vlan and a vni"),
    ];
    for (member, value, wanted) in faults {
        let mut second = tenant(2, json!([]));
        second[member] = value;
        assert_refused(check(json!([tenant(1, json!([])), second]), json!([])), wanted);
    }
}

#[test]
fn scopes_may_overlap_only_within_a_tenant_or_across_segments() {
    let first = tenant(1, json!([{"prefix": "10.0.0.0/8"}, {"prefix": "10.0.0.0/24"}]));
    let beside = |scope| check(json!([first, tenant(2, json!([scope]))]), json!([]));
    assert_eq!(beside(json!({"prefix": "10.0.0.0/8", "vlan": 10})), Ok(()));
    assert_eq!(beside(json!({"prefix": "::/0"})), Ok(()));
    let wanted = "10.9.0.0/16 of tenant 2 overlaps 10.0.0.0/8 of tenant 1";
    assert_refused(beside(json!({"prefix": "10.9.0.0/16"})), wanted);
    assert_refused(beside(json!({"prefix": "0.0.0.0/0"})), "overlaps 0.0.0.0/0 of tenant 2");
}

#[test]
fn policies_may_share_a_priority_only_if_no_packet_matches_both() {
    let web = json!({"fid": 1, "priority": 5, "tenant": 1, "policy": "web",
        "match": {"serverPorts": [80, 90]}});
    let beside = |tenant_id, policy, pattern| {
        let other = json!({"fid": 2, "priority": 5, "tenant": tenant_id, "policy": policy,
            "match": pattern});
        check(json!([tenant(1, json!([])), tenant(2, json!([]))]), json!([web, other]))
    };
    assert_eq!(beside(1, "web", json!({})), Ok(()));
    assert_eq!(beside(2, "mail", json!({})), Ok(()));
    assert_eq!(beside(1, "mail", json!({"serverPorts": [91, 99]})), Ok(()));
    assert_eq!(beside(1, "ping", json!({"protocol": 1})), Ok(()));
    assert_refused(beside(1, "mail", json!({"serverPorts": [90, 99]})), "fids 1 and 2");
    assert_refused(beside(0, "web", json!({})), "fids 1 and 2");
}
