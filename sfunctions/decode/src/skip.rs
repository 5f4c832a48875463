//! What parse could not hand on for inspection.

pass_counters::counters! {
    /// Why a frame, or a part of one, was not inspected.
    pub enum Skip {
        Truncated => "decode.truncated",
            "packets were cut short by the capture, and their missing bytes were not inspected",
            "capture whole packets (tcpdump -s 0)";
        Malformed => "decode.malformed",
            "packets had a malformed header, and were not parsed beyond it", "";
        TooDeep => "decode.too_deep",
            "packets were nested too deeply, and their inner layers were not parsed", "";
        NotIp => "decode.not_ip",
            "frames carried no IP (ARP, LLDP, STP and the like)", "";
        UnknownLink => "decode.unknown_link",
            "frames had an unsupported link type, and were not inspected",
            "capture on an Ethernet interface, or with tcpdump -i any";
        FragmentsIncomplete => "defrag.incomplete",
            "IP fragments were not inspected, because the rest of their datagram never came", "";
        FragmentsEvicted => "defrag.evicted",
            "IP fragments were given up to stay within the memory cap",
            "raise --set defrag.memcap";
        FragmentsRefused => "defrag.refused",
            "IP fragments could not be held: no memory left, or too many pieces in one datagram",
            "raise --set defrag.memcap";
        FragmentConflicts => "defrag.conflicts",
            "IP fragments contradicted earlier ones, and only one version was inspected", "";
    }
}

/// Why parsing ended before the innermost payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    NotIp,
    /// Not IP either, but what a link needs to work.
    LinkControl,
    /// The bytes ran out inside a header, through the sender's fault or the capture's.
    Short,
    Malformed,
}
