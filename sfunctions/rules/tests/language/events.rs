use crate::{only_problem, only_rule, written};

#[test]
fn an_event_that_is_never_raised_is_refused_by_name() {
    for (options, problem) in [
        (
            "decode-event:ethernet.pkt_too_small;",
            r#"never raises the event "ethernet.pkt_too_small""#,
        ),
        ("stream-event:fin_sin;", r#"did you mean "fin_syn"?"#),
        ("app-layer-event:dns.nothing;", r#"never raises the event "dns.nothing""#),
        ("app-layer-event:gopher.hole;", r#"never raises the event "gopher.hole""#),
    ] {
        let found = only_problem(&written("ip", options));
        assert!(found.contains(problem), "{found}");
    }
    only_rule(&written("ip", "engine-event:decoder.udp.len_invalid;"));
}

#[test]
fn a_frame_stands_alone_and_belongs_to_a_protocol() {
    for (protocol, options, problem) in [
        ("tcp", "frame:pdu; bsize:1;", "name the frame's protocol"),
        ("dns", "frame:tls.pdu; bsize:1;", "this belongs to tls"),
        ("dns", "frame:hdr; bsize:1;", "dns has no frame"),
        ("dns", "frame:pdu; bsize:1; dns.query; bsize:1;", "no other buffer"),
        ("tls", "frame:pdu; bsize:1; frame:hdr; bsize:1;", "or another frame"),
    ] {
        let found = only_problem(&written(protocol, options));
        assert!(found.contains(problem), "{found}");
    }
}
