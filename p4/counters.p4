// The counters of protocol/bmv2.md.

// An account is a fid, or this for a frame without an entry.
const bit<15> NO_ACCOUNT = BMV2_FIDS;

counter((BMV2_FIDS + 1) * BMV2_OUTCOMES, CounterType.packets_and_bytes) outcomes;
counter(BMV2_FIDS + 1, CounterType.packets) activity;
counter(65536, CounterType.packets_and_bytes) unmatched;
counter(BMV2_TRACE_PORT + 1, CounterType.packets) queued;
counter(BMV2_TRACE_PORT + 1, CounterType.packets) sent;

bit<15> account_of(in bool has_entry, in bit<20> fid) {
    return has_entry && fid < BMV2_FIDS ? (bit<15>)fid : NO_ACCOUNT;
}

control Count(in bit<15> account, in bit<8> outcome) {
    apply {
        // In this order, so that a reader who sees the activity also finds its cause.
        outcomes.count((index_t)account * BMV2_OUTCOMES + (index_t)outcome);
        activity.count((index_t)account);
    }
}

// A would-be drop that the host does not get.
control CountAudited(in bit<15> account, in bit<8> drop_reason) {
    apply {
        Count.apply(account, drop_reason == DROP_REASON_POLICY ? OUTCOME_AUDITED_POLICY
                                                               : OUTCOME_AUDITED_STATE);
    }
}
