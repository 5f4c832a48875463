//! Why a packet was dropped, or forwarded without a verdict.

pass_counters::counters! {
    /// Why a packet was not forwarded.
    pub enum DropReason {
        Rule => "drop.rule", "packets completed the match of a drop or reject rule", "";
        Flow => "drop.flow", "packets came after their flow was dropped", "";
        Datagram => "drop.datagram", "fragments repeated part of a dropped datagram", "";
        Conflict => "drop.conflict", "packets overlapped earlier ones with other bytes", "";
        Untracked => "drop.untracked", "TCP packets could not be inspected as part of their stream", "";
        Malformed => "drop.malformed", "frames could not be parsed", "";
        Policy => "drop.policy", "packets were denied by a policy", "";
        State => "drop.state", "packets fitted no state of their connection", "";
        Spoofed => "drop.spoofed", "packets came from inside with a source outside their segment's scopes", "";
        NoEntry => "drop.no_entry", "packets matched no entry", "";
        NotIp => "drop.not_ip", "frames carried no IP, and the device denies those", "";
        FlowsFull => "drop.flows_full", "packets found no room in the flow table",
            "raise --set flow.memcap";
        Function => "drop.function", "packets were dropped by an outside function", "";
        FunctionDown => "drop.function_down", "packets failed closed: an outside function was down or behind", "";
        Limit => "drop.limit", "packets failed closed: a rule ran into its limit on them", "";
        Deadline => "drop.deadline", "packets failed closed: their verdict missed its deadline", "";
        Overload => "drop.overload", "packets were beyond their tenant's share of an overloaded device", "";
        Ring => "drop.ring", "frames found the receive ring full", "raise --set af-packet.ring-size";
        Send => "drop.send", "frames were refused by the interface that they were to leave by", "";
    }
}

pass_counters::counters! {
    /// Why a packet was forwarded without all the verdicts that its chain asks for.
    pub enum Uninspected {
        FunctionDown => "open.function_down", "packets passed unseen by an outside function that was down or behind", "";
        Limit => "open.limit", "packets failed open: a rule ran into its limit on them", "";
        Deadline => "open.deadline", "packets failed open: their verdict missed its deadline", "";
        Overload => "open.overload", "packets passed uninspected because the device was overloaded", "";
    }
}
