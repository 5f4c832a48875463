//! What each keyword's value means.

use pass_rules::Operand::{Number, Register};
use pass_rules::*;

use crate::{assert_refused, load, only_rule, rule, tests, written};

fn content(options: &str) -> Content {
    let Some(Test::Content(content)) = tests(options).pop() else { panic!("{options}") };
    content
}

fn check(options: &str) -> PacketCheck {
    only_rule(&written("ip", options)).checks.remove(0)
}

/// The values below `end` that a numeric keyword accepts.
fn accepted(options: &str, end: u64) -> Vec<u64> {
    let PacketCheck::Number(_, comparison) = check(options) else { panic!("{options}") };
    (0..end).filter(|&value| comparison.holds(value)).collect()
}

#[test]
fn content_mixes_text_hex_and_escapes() {
    assert_eq!(content(r#"content:"a|0d 0A|\;\"\:\\é";"#).bytes, "a\r\n;\":\\é".as_bytes());
    assert!(content(r#"content: ! "a";"#).negated);
}

#[test]
fn a_content_is_placed_from_the_start_or_from_the_cursor() {
    let place = |options| {
        let content = content(options);
        (content.relative, content.skip, content.reach)
    };
    assert_eq!(
        place(r#"content:"ab"; depth:2; offset:4;"#),
        (false, Some(Number(4)), Some(Number(2)))
    );
    assert_eq!(place(r#"content:"ab"; startswith;"#), (false, None, Some(Number(2))));
    assert_eq!(
        place(r#"byte_extract:1,0,n; content:"ab"; distance:-3; within:n;"#),
        (true, Some(Number(-3)), Some(Register(0)))
    );
}

#[test]
fn a_pattern_reaches_pcre_as_written() {
    let [Test::Pcre { regex, relative, negated }] =
        &tests(r#"http.uri; pcre:!"/a\;\"/\d/isRA";"#)[..]
    else {
        panic!()
    };
    assert_eq!(regex.pattern, r#"a\;\"/\d"#);
    assert!(*relative && *negated && regex.caseless && regex.dot_all && regex.anchored);
    assert_eq!(tests("pcre:/a/I;").len(), 1);
}

#[test]
fn what_only_logs_loads_with_a_notice() {
    for options in [r#"pcre:"/(a)(b)/V, flow:key,pkt:value";"#, "tag:session,5,furlongs;"] {
        let parsed = load(&written("tcp", options));
        assert_eq!((parsed.rules.len(), parsed.notices.len()), (1, 1));
        assert_eq!(parsed.notices[0].sid, Some(1));
    }
}

#[test]
fn a_bare_bang_in_byte_test_means_not_equal() {
    let read = Read {
        bytes: Number(2),
        offset: Number(-1),
        relative: true,
        encoding: Encoding::LittleEndian,
        mask: Some(0xf0),
    };
    let operator = ByteOperator::Compare(Relation::Equal);
    assert_eq!(
        tests("byte_test:2, !, 010, -1, relative, little, bitmask 0xf0;"),
        [Test::ByteTest(ByteTest { read, operator, negated: true, value: Number(8) })]
    );
}

#[test]
fn a_string_without_a_base_goes_by_its_prefix_except_in_byte_extract() {
    let [Test::ByteJump(jump), Test::ByteExtract(extract), Test::ByteMath(math)] = tests(
        "byte_jump:3,010,string,from_end,post_offset -2; byte_extract:3,0,a,string,multiplier 2; \
         byte_math:bytes a, offset 0, oper <<, rvalue a, result b, string hex;",
    )[..] else {
        panic!()
    };
    assert_eq!((jump.read.encoding, jump.read.offset), (Encoding::Text(0), Number(10)));
    assert_eq!((jump.from, jump.post_offset), (JumpFrom::End, -2));
    assert_eq!((extract.read.encoding, extract.multiplier), (Encoding::Text(10), 2));
    assert_eq!(
        (math.read.encoding, math.value, math.register),
        (Encoding::Text(16), Register(0), 1)
    );
}

#[test]
fn ranges_leave_out_both_ends() {
    assert_eq!(accepted("dsize:2<>5;", 9), [3, 4]);
    assert_eq!(accepted("ttl:2-5;", 9), [3, 4]);
    assert_eq!(accepted("itype:<= 1;", 9), [0, 1]);
    assert_eq!(accepted("window:!1;", 3), [0, 2]);
    assert_eq!(tests("urilen:2<>5;"), [Test::Size(Comparison { min: 3, max: 4, negated: false })]);
}

#[test]
fn header_numbers_take_their_own_spellings() {
    assert_eq!(accepted("tos:x10;", 256), [16]);
    assert_eq!(accepted("ip_proto:GRE;", 256), [47]);
    assert_eq!(accepted("fragoffset:2;", 256), [16]);
}

#[test]
fn flags_can_ignore_others() {
    let holds = |flags: &str, value| match check(&format!("flags:{flags};")) {
        PacketCheck::TcpFlags(bits) => bits.holds(value),
        other => panic!("{other:?}"),
    };
    assert!(holds("S,12", 0xc2) && !holds("S", 0xc2) && !holds("S,CE", 0x12));
    assert!(holds("+S", 0x12) && holds("s+", 0x12) && holds("*SF", 0x11));
    assert!(holds("!SA", 0x02) && !holds("!SA", 0x1a));
    assert!(holds("0", 0) && !holds("0,S", 2) && holds("!0", 2));
}

#[test]
fn ssl_version_lists_alternatives() {
    let accepted = |list: &str| {
        let tests = tests(&format!("ssl_version:{list};"));
        let holds =
            |version| tests.iter().all(|test| matches!(test, Test::Number(n) if n.holds(version)));
        (0x300..=0x304).filter(|&version| holds(version)).collect::<Vec<_>>()
    };
    assert_eq!(accepted("tls1.2, sslv3"), [0x300, 0x303]);
    assert_eq!(accepted("!tls1.2,!tls1.3"), [0x300, 0x301, 0x302]);
    assert_eq!(tests("tls.version:1.0;"), tests("ssl_version:tls1.0;"));
}

#[test]
fn state_keywords_become_gates_and_effects() {
    let rule = rule(
        "flowbits:isset, a|b; flowint:n,>,m; flowint:n,+,1; xbits:set,x,track ip_pair; \
         hostbits:toggle,h,dst;",
    );
    let value = FlowintValue::Named("m".into());
    assert_eq!(
        rule.gates,
        [
            Gate::Flowbit { names: vec!["a".into(), "b".into()], set: true },
            Gate::Flowint { name: "n".into(), relation: Relation::Greater, value },
        ]
    );
    let xbit = |name: &str, track, change, expire_seconds| Effect::Xbit {
        name: name.into(),
        track,
        change,
        expire_seconds,
    };
    assert_eq!(
        rule.effects,
        [
            Effect::Flowint {
                name: "n".into(),
                change: FlowintChange::Add,
                value: FlowintValue::Number(1)
            },
            xbit("x", XbitTrack::Pair, BitChange::Set, 30),
            xbit("h", XbitTrack::Destination, BitChange::Toggle, 300),
        ]
    );
}

#[test]
fn a_second_threshold_stands_only_after_one_that_limits_nothing() {
    let limit = "threshold:type limit, track by_src, count 1, seconds 9;";
    let every = "threshold:track by_src, type threshold, count 1, seconds 9;";
    assert_eq!(rule(&format!("{every} {limit}")), rule(limit));
    assert_refused("tcp", &limit.repeat(2), "given twice");
}

#[test]
fn the_last_word_on_alerting_holds() {
    assert!(rule("").alerts && rule("noalert; alert;").alerts && !rule("flowbits:noalert;").alerts);
    assert!(!only_rule("pass ip any any -> any any (sid:1;)").alerts);
    assert!(only_rule("pass ip any any -> any any (alert; sid:1;)").alerts);
}

#[test]
fn a_rule_describes_itself() {
    let about =
        rule(r#"msg:"a\;b\\c"; metadata:k v; metadata:l w, m x; target:dest_ip; rev:02;"#).about;
    assert_eq!((&*about.msg, &*about.metadata), ("a;b\\c", "k v,l w, m x"));
    assert_eq!((about.gid, about.rev, about.severity, about.target), (1, 2, 3, Some(1)));
}

#[test]
fn a_rule_for_another_version_is_skipped_whatever_it_uses() {
    let parsed = load(&written("websocket", "novelty:1; requires:version >= 8;"));
    assert_eq!((parsed.rules.len(), parsed.rejected.len(), parsed.notices.len()), (0, 0, 1));
    rule("requires: version >= 7.0.3 < 8 | >= 8.0.3, keyword content;");
}

#[test]
fn a_bad_value_is_refused_with_the_reason() {
    for (options, reason) in [
        (r#"content:"";"#, "empty"),
        ("content:abc;", "double quotes"),
        (r#"content:"|0d 0|";"#, "pairs of hex digits"),
        (r#"content:"a|b";"#, "never end"),
        (r#"content:"\n";"#, "backslash"),
        (r#"content:"a"; offset:1; within:4;"#, "not both kinds"),
        (r#"content:"abc"; depth:2;"#, "less than the 3 bytes"),
        (r#"content:"a"; startswith; offset:1;"#, "startswith"),
        (r#"content:"a"; depth:n;"#, "no earlier byte_extract"),
        (r#"content:"a"; nocase:1;"#, "takes no value"),
        (r#"content:"a"; fast_pattern; content:"b"; fast_pattern;"#, "only one"),
        (r#"pcre:"/a/g";"#, "unknown flag \"g\""),
        ("byte_test:9,=,1,0;", "from 0 to 8"),
        ("byte_test:2,=,1,0,hex;", "need \"string\""),
        ("byte_jump:2,0,dce,little;", "dce excludes"),
        ("dcerpc.iface:367abb81-9844;", "expected a UUID"),
        ("dcerpc.opnum:9-3;", "runs backwards"),
        ("krb5.ticket_encryption:rot13;", "such as rc4-hmac"),
        ("rpc:1,2,3,4;", "at most a program"),
        ("itype:3<>4;", "exclude both ends"),
        ("ttl:256;", "from 0 to 255"),
        ("ip_proto:6;", "already names the protocol"),
        ("flow:established,stateless;", "contradicts"),
        ("flowbits:set,a b;", "without spaces"),
        ("xbits:set,a;", "track is missing"),
        ("threshold:type limit, track by_src, count 1;", "seconds is missing"),
        ("sid:2;", "given twice"),
        ("geoip:src,NL;", "\"geoip\" is not supported"),
        ("dataset:isset,a;", "must follow a sticky buffer"),
        ("file.data; dataset:isset,a;", "comes whole"),
        ("ip.src; dataset:isset,acme/a;", "no space or slash"),
        ("ip.src; dataset:set,a,state f,load g;", "leave out load"),
        ("ip.src; dataset:set,a,memcap lots;", "expected a size"),
        ("ip.src; datarep:a,>;", "the score is missing"),
        ("iprep:src,a,isset,1;", "one argument too many"),
        (&"byte_extract:1,0,n; ".repeat(MAX_REGISTERS + 1), "at most 16"),
    ] {
        assert_refused("tcp", options, reason);
    }
    assert_refused("rdp", "", "the protocol \"rdp\" is not supported");
}

#[test]
fn a_field_of_a_small_protocol_refuses_what_could_never_match() {
    for (protocol, options, reason) in [
        ("modbus", "modbus: access write input;", "only coils and holding registers"),
        ("modbus", "modbus: access read, address 1, value 2;", "a value needs a write access"),
        ("modbus", "modbus: function 1, access read;", "function or access is given twice"),
        ("modbus", "modbus: function user, subfunction 1;", "needs a function's number"),
        ("mqtt", "mqtt.flags: dup, !dup;", "dup is given twice"),
        ("mqtt", "mqtt.protocol_version: 5; mqtt.type: CONNACK;", "conflicting directions"),
        ("dnp3", "dnp3_func: reboot;", "expected one of confirm, read"),
        ("enip", "cip_service: 128;", "from 0 to 127"),
        ("ike", "ike.chosen_sa_attribute: alg_enc;", "expected NAME=NUMBER"),
    ] {
        assert_refused(protocol, options, reason);
    }
}

#[test]
fn certificate_dates_compare_from_their_first_second() {
    for (dates, holds) in [
        (">2015", true),
        ("<2015-02-12 18:07", false),
        ("2015-02-12T18:07:27", true),
        ("2015-02<>2015-03", true),
        ("2014<>2015", false),
    ] {
        let [Test::Predicate(test)] = &tests(&format!("tls_cert_notafter:{dates};"))[..] else {
            panic!()
        };
        assert_eq!(test.holds(b"2015-02-12T18:07:27"), holds, "{dates}");
    }
    for dates in ["2015-13", "1423764447", "201é", "2015-é", "2016<>2015"] {
        assert_refused("tls", &format!("tls_cert_notbefore:{dates};"), "tls_cert_notbefore: ");
    }
}
