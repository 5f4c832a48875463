//! Address and port groups, and their variables.

use std::net::IpAddr;

use fastrand::Rng;
use pass_rules::{AddressSet, Expr, MAX_NESTING, PortSet, Variables};

use crate::{only_rule, rule};

fn addresses(text: &str) -> Result<AddressSet, String> {
    let mut variables = Variables::standard();
    variables.set_addresses("IT", text)?;
    variables.addresses(&Expr::Variable("IT".into()))
}

fn ports(text: &str) -> Result<PortSet, String> {
    let mut variables = Variables::standard();
    variables.set_ports("IT", text)?;
    variables.ports(&Expr::Variable("IT".into()))
}

fn holds(group: &str, address: &str) -> bool {
    let set = addresses(group).unwrap();
    match address.parse().unwrap() {
        IpAddr::V4(address) => set.contains(address.to_bits().into(), false),
        IpAddr::V6(address) => set.contains(address.to_bits(), true),
    }
}

#[test]
fn a_network_can_be_written_in_several_ways() {
    for text in [
        "10.0.1.7/24",
        "10.0.1.0/255.255.255.0",
        "10.0.1.0-10.0.1.255",
        "10.0.1.0/25, 10.0.1.128/25",
    ] {
        assert_eq!(addresses(text).unwrap().ranges(false), [(0x0a00_0100, 0x0a00_01ff)]);
    }
    assert_eq!(addresses("[0.0.0.0/0, ::/0]"), addresses("any"));
    assert_eq!(
        ports("[:10, 1024:, ![5, 2000:]]").unwrap().ranges(),
        [(0, 4), (6, 10), (1024, 1999)]
    );
    assert!(ports("[:9,10:]").unwrap().is_any());
}

#[test]
fn a_negation_covers_only_the_ip_versions_that_it_names() {
    assert!(holds("$EXTERNAL_NET", "192.0.2.1") && !holds("$EXTERNAL_NET", "10.0.0.1"));
    assert!(!holds("$EXTERNAL_NET", "2001:db8::1") && holds("[any, !$HOME_NET]", "2001:db8::1"));
}

#[test]
fn a_variable_melts_into_the_list_round_it() {
    assert_eq!(ports("[$SHELLCODE_PORTS, 79:80]").unwrap().ranges(), [(79, 79)]);
    assert_eq!(addresses("!$EXTERNAL_NET"), addresses("$HOME_NET"));
}

#[test]
fn l3_proto_keeps_one_ip_version() {
    let set = Variables::default().addresses(&rule("l3_proto:ipv6;").header.addresses[0]).unwrap();
    assert_eq!((set.ranges(false), set.ranges(true)), (&[][..], &[(0, u128::MAX)][..]));
}

#[test]
fn a_missing_variable_is_named_until_it_is_defined() {
    let rule = only_rule("alert tcp any any -> $DB_NET any (sid:1;)");
    let [source, destination] = &rule.header.addresses;
    assert!(!source.has_variables() && destination.has_variables());
    let mut variables = Variables::standard();
    let problem = variables.addresses(destination).unwrap_err();
    assert_eq!(problem, "the address variable $DB_NET is not defined");
    variables.set_addresses("DB_NET", "10.1.0.0/16").unwrap();
    assert!(variables.addresses(destination).is_ok());
}

#[test]
fn a_bad_group_is_refused_with_the_reason() {
    for (text, reason) in [
        ("!any", "is empty"),
        ("[$HOME_NET, $EXTERNAL_NET]", "is empty"),
        ("[10.0.0.1, $IT]", "circular: $IT -> $IT"),
        ("$HOME_NTE", "did you mean \"HOME_NET\"?"),
        ("10.0.0.0/33", "prefix length"),
        ("10.0.0.0/255.0.255.0", "netmask"),
        ("10.0.0.9-10.0.0.1", "rising range"),
        ("[10.0.0.1", "lacks its \"]\""),
        ("[]", "missing"),
        (&format!("{}any", "!".repeat(MAX_NESTING + 1)), "nests more than 32"),
    ] {
        let problem = addresses(text).unwrap_err();
        assert!(problem.contains(reason), "{text} gave {problem}");
    }
}

#[test]
fn variables_that_multiply_or_chain_end_in_an_error() {
    for (levels, body) in [(60, "[$NEXT,$NEXT]"), (10_000, "$NEXT")] {
        let mut variables = Variables::default();
        for level in 0..levels {
            let text = body.replace("NEXT", &format!("V{}", level + 1));
            variables.set_ports(&format!("V{level}"), &text).unwrap();
        }
        variables.set_ports(&format!("V{levels}"), "80").unwrap();
        assert!(variables.ports(&Expr::Variable("V0".into())).unwrap_err().contains("expands"));
    }
}

/// A list of random ranges and negated lists among the highest 64 values, and a bit for each value.
fn random_list(rng: &mut Rng, depth: u32, spell: fn(u8, u8) -> String) -> (String, u64) {
    let (mut members, mut included, mut excluded) = (Vec::new(), 0, 0);
    for index in 0..rng.usize(1..6) {
        let negated = index > 0 && rng.bool();
        let (text, bits) = if negated && depth > 0 && rng.bool() {
            random_list(rng, depth - 1, spell)
        } else {
            let first = rng.u8(..64);
            let last = rng.u8(first..64.min(first + 20));
            (spell(first, last), (first..=last).fold(0, |bits, value| bits | 1 << value))
        };
        *if negated { &mut excluded } else { &mut included } |= bits;
        members.push(format!("{}{text}", if negated { "!" } else { "" }));
    }
    rng.shuffle(&mut members);
    (format!("[{}]", members.join(", ")), included & !excluded)
}

#[test]
fn sets_agree_with_a_bitmap() {
    const PORT: u16 = u16::MAX - 63;
    const ADDRESS: u128 = u128::MAX - 63;
    let bitmap =
        |holds: &dyn Fn(u8) -> bool| (0..64).map(|n| u64::from(holds(n)) << n).sum::<u64>();
    let runs = |bits: u64| (bits & !(bits << 1)).count_ones() as usize;
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let (text, model) = random_list(rng, 2, |first, last| {
            format!("{}:{}", PORT + u16::from(first), PORT + u16::from(last))
        });
        let set = ports(&text).unwrap_or_default();
        assert_eq!(bitmap(&|n| set.contains(PORT + u16::from(n))), model, "{text}");
        assert_eq!(set.ranges().len(), runs(model), "{text}");

        let (text, model) = random_list(rng, 2, |first, last| {
            [first, last]
                .map(|n| std::net::Ipv6Addr::from(ADDRESS + u128::from(n)).to_string())
                .join("-")
        });
        let set = addresses(&text).unwrap_or_default();
        assert_eq!(bitmap(&|n| set.contains(ADDRESS + u128::from(n), true)), model, "{text}");
        assert_eq!((set.ranges(true).len(), set.ranges(false).len()), (runs(model), 0), "{text}");
    }
}
