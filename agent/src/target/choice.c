#include "target/choice.h"

#include "target/bmv2/driver.h"
#include "target/hardware/tandem.h"
#include "target/opennic/driver.h"

const Target *target_open(const TargetChoice *choice, const char *state_path, Error *error) {
    if (choice->name == TARGET_SOFT)
        return &SOFT_TARGET;
    Hardware *hardware = choice->name == TARGET_BMV2 ? bmv2_open(&choice->p4, error)
                                                     : opennic_open(choice->card, bar_open, error);
    return hardware ? tandem_open(hardware, state_path) : NULL;
}
