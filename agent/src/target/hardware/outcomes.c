#include "target/hardware/outcomes.h"

static const struct {
    const char *name;
    bool is_alone; // it is a frame that the host never got, and so has not counted
    const char *group, *counter;
} MEANINGS[OUTCOMES] = {
    [PASS_OUTCOME_TO_HOST] = {"to_host", false, "target", "to_host"},
    [PASS_OUTCOME_PASSED] = {"passed", true, NULL, NULL},
    [PASS_OUTCOME_DROP_POLICY] = {"drop_policy", true, "dropped", "drop.policy"},
    [PASS_OUTCOME_DROP_STATE] = {"drop_state", true, "dropped", "drop.state"},
    [PASS_OUTCOME_DROP_FLOW] = {"drop_flow", true, "dropped", "drop.flow"},
    [PASS_OUTCOME_DROP_SPOOFED] = {"drop_spoofed", true, "dropped", "drop.spoofed"},
    [PASS_OUTCOME_DROP_NO_ENTRY] = {"drop_no_entry", true, "dropped", "drop.no_entry"},
    [PASS_OUTCOME_DROP_NOT_IP] = {"drop_not_ip", true, "dropped", "drop.not_ip"},
    [PASS_OUTCOME_DROP_FLOWS_FULL] = {"drop_flows_full", true, "dropped", "drop.flows_full"},
    [PASS_OUTCOME_DROP_DOWN] = {"drop_down", true, "dropped", "drop.function_down"},
    [PASS_OUTCOME_DROP_OVERLOAD] = {"drop_overload", true, "dropped", "drop.overload"},
    [PASS_OUTCOME_OPEN_DOWN] = {"open_down", true, "not_inspected", "open.function_down"},
    [PASS_OUTCOME_OPEN_OVERLOAD] = {"open_overload", true, "not_inspected", "open.overload"},
    [PASS_OUTCOME_AUDITED_POLICY] = {"audited_policy", false, "audited", "drop.policy"},
    [PASS_OUTCOME_AUDITED_STATE] = {"audited_state", false, "audited", "drop.state"},
    [PASS_OUTCOME_THEN_DROP_DEADLINE] = {"then_drop_deadline", false, "dropped", "drop.deadline"},
    [PASS_OUTCOME_THEN_OPEN_DEADLINE] = {"then_open_deadline", false, "not_inspected",
                                         "open.deadline"},
    [PASS_OUTCOME_THEN_DROP_FLOW] = {"then_drop_flow", false, "dropped", "drop.flow"},
    [PASS_OUTCOME_THEN_DROP_OVERLOAD] = {"then_drop_overload", false, "dropped", "drop.overload"},
    [PASS_OUTCOME_LATE_VERDICT] = {"late_verdict", false, NULL, "late_verdicts"},
    [PASS_OUTCOME_BAD_MESSAGE] = {"bad_message", false, "target", "bad_messages"},
};

const char *outcome_name(enum pass_outcome outcome) {
    return MEANINGS[outcome].name;
}

void outcome_credit(enum pass_outcome outcome, json_int_t packets, json_int_t bytes,
                    json_t *account, bool is_device) {
    const char *group = MEANINGS[outcome].group, *counter = MEANINGS[outcome].counter;
    if (MEANINGS[outcome].is_alone) {
        account_add(account, NULL, "packets", packets);
        account_add(account, NULL, "bytes", bytes);
        account_add(account, "target", "alone", is_device ? packets : 0);
    }
    if (counter && (is_device || (group && !equal(group, "target"))))
        account_add(account, group, counter, packets);
}

bool tally_is_of_frames(const Tally *tally) {
    return tally->group && equal(tally->group, "dropped");
}

void tally_credit(const Tally *tally, json_int_t growth, json_t *account) {
    account_add(account, tally->group, tally->counter, growth);
    if (tally_is_of_frames(tally)) {
        account_add(account, NULL, "packets", growth);
        account_add(account, "target", "alone", growth);
    }
}
