// BAR2 on a Unix socket, as protocol/opennic.md has it.
#pragma once

#include <poll.h>

#include <string>
#include <vector>

#include "card.h"

class Bar {
  public:
    // The socket appears only once it listens.
    Bar(Card &card, std::string path);
    ~Bar();
    Bar(const Bar &) = delete;
    Bar &operator=(const Bar &) = delete;

    // Serves requests until one of `others` can be read, or some have been served, or `timeout`
    // milliseconds have passed.
    void wait(std::vector<pollfd> &others, int timeout);

    // Called after each write, with the register's offset.
    std::function<void(uint32_t)> on_write = [](uint32_t) {};

  private:
    struct Client {
        int socket;
        Bytes unread;
    };
    bool serve(Client &client);

    Card &card;
    std::string path;
    int listener;
    std::vector<Client> clients;
};
