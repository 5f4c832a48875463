package pass.controller.southbound;

import org.springframework.stereotype.Component;
import pass.controller.counters.CounterStore;
import pass.controller.devices.Enrolments;
import pass.controller.devices.Presence;

/** What all connections share. */
@Component
record Services(
    Timing timing,
    Enrolments enrolments,
    Presence presence,
    Follower follower,
    RuleParts ruleParts,
    AlertIntake alerts,
    CounterStore counters,
    Meters meters) {}
