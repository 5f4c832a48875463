// The header halves, always in this order. Under `audit` the first drop is noted, and the packet goes
// on as if it had passed.

bool is_dropped(in bit<8> drop_reason, in bool audited) {
    return drop_reason != 0 && !audited;
}

control Chain(in Role role, in segment_t segment, in peek_t peek, in bit<1> from_outside,
              in bool in_grace, inout connection_t it, inout ruling_t ruling) {
    apply {
        bool is_enforced = ruling.entry.audit == 0;
        ruling.path = ruling.entry.path;
        ruling.to_client = from_outside ^ it.flow.client_outside;
        ruling.tcp_state = it.flow.tcp_state;

        Pfw.apply(ruling);
        if (ruling.drop_reason == 0 && is_enforced && it.flow.fate == FATE_DROPPED) {
            ruling.drop_reason = DROP_REASON_FLOW;
        } else if (it.flow.fate == FATE_BYPASSED) {
            ruling.path = ruling.path & ~(PATH_IDS | PATH_OUTSIDE);
        }
        if (ruling.drop_reason == 0 || !is_enforced) {
            Sfw.apply(role, segment, from_outside, in_grace, it, ruling);
        }
        if (ruling.drop_reason != 0 && is_enforced) {
            ruling.path = 0;
            return;
        }
        Hint.apply(role, peek.payload, ruling);

        it.flow.audited = ruling.entry.audit;
        if (ruling.path == 0) {
            it.flow.resumed = 1;
        }
        ruling.audited = ruling.drop_reason != 0;
        ruling.tcp_state = it.flow.tcp_state;
        ruling.resumed = it.flow.resumed;
    }
}
