// The simulator: the plugin behind a socket for its registers, and either a script or three
// interfaces.
#include <iostream>
#include <system_error>

#include "modes.h"

int main(int count, char **words) {
    if (count != 2 && count != 2 + STREAMS) {
        std::cerr << "usage: " << words[0] << " SOCKET [INSIDE OUTSIDE LINK]\n";
        return 2;
    }
    try {
        Card card;
        while (card.is_busy()) {
        }
        Bar bar(card, words[1]);
        if (count == 2) {
            play_script(card, bar);
        } else {
            run_live(card, bar, {words[2], words[3], words[4]});
        }
    } catch (const std::system_error &error) {
        std::cerr << "error: " << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
