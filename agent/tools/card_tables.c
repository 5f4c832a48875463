// card-tables DEVICE: the opennic driver, as writer.h has it. The card's clock must not step back,
// so a `reset` stops it at `now`, if that is given. It also takes a `steer_mask`.
#include <sodium.h>

#include "target/opennic/driver.h"
#include "writer.h"

static bool stop_clock(Hardware *hardware, json_int_t now, Error *error) {
    card_set(card_of(hardware), PASS_REG_SETTINGS_CLOCK, (uint32_t)now);
    card_set(card_of(hardware), PASS_REG_SETTINGS_STOPS_CLOCK, true);
    return card_is_there(card_of(hardware), error);
}

static bool reset(Hardware *hardware, const json_t *request, Error *error) {
    Card *card = card_of(hardware);
    if (!card->bar && !hardware->kind->connect(hardware, error))
        return false;
    card_set(card, PASS_REG_SETTINGS_STOPS_CLOCK, false);
    if (json_object_get(request, "now") && !stop_clock(hardware, number_at(request, "now"), error))
        return false;
    if (!opennic_reset(hardware, error) ||
        !hardware->kind->configure(hardware, json_object_get(request, "target"), error))
        return false;
    if (json_object_get(request, "steer_mask"))
        card_set(card, PASS_REG_SETTINGS_STEER_MASK, (uint32_t)number_at(request, "steer_mask"));
    return card_is_there(card, error);
}

int main(int count, char **words) {
    if (count != 2 || sodium_init() < 0) {
        say("usage: card-tables DEVICE");
        return 2;
    }
    Error error;
    return writer_serve((Writer){reset, stop_clock}, opennic_open(words[1], bar_open, &error),
                        &error);
}
