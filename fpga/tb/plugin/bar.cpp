#include "bar.h"

#include <pass_registers.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <system_error>

Bar::Bar(Card &card, std::string place)
    : card(card), path(std::move(place)), listener(socket(AF_UNIX, SOCK_STREAM, 0)) {
    const std::string hidden = path + "~";
    sockaddr_un address{AF_UNIX, {}};
    if (hidden.copy(address.sun_path, sizeof address.sun_path - 1) < hidden.size()) {
        throw std::system_error(ENAMETOOLONG, std::generic_category(), path);
    }
    if (bind(listener, reinterpret_cast<sockaddr *>(&address), sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 || rename(hidden.c_str(), path.c_str()) != 0) {
        throw std::system_error(errno, std::generic_category(), path);
    }
}

Bar::~Bar() {
    unlink(path.c_str());
}

bool Bar::serve(Client &client) {
    std::array<uint8_t, 4096> arrived{};
    const ssize_t length = ::read(client.socket, arrived.data(), arrived.size());
    if (length <= 0) {
        return false;
    }
    Bytes &unread = client.unread;
    unread.insert(unread.end(), arrived.begin(), arrived.begin() + length);
    std::array<uint32_t, 3> request{};
    size_t at = 0;
    for (; unread.size() - at >= sizeof request; at += sizeof request) {
        std::memcpy(request.data(), &unread[at], sizeof request);
        const auto [writes, address, value] = request;
        if (writes == 0) {
            const uint32_t word = card.read(address);
            send(client.socket, &word, sizeof word, MSG_NOSIGNAL);
            continue;
        }
        card.write(address, value);
        on_write(address - PASS_OPENNIC_BASE);
    }
    unread.erase(unread.begin(), unread.begin() + ssize_t(at));
    return true;
}

void Bar::wait(std::vector<pollfd> &others, int timeout) {
    std::vector<pollfd> all;
    all.reserve(clients.size() + 1 + others.size());
    for (const Client &client : clients) {
        all.push_back({client.socket, POLLIN, 0});
    }
    const size_t known = all.size();
    all.push_back({listener, POLLIN, 0});
    all.insert(all.end(), others.begin(), others.end());
    poll(all.data(), all.size(), timeout);

    bool has_served = false;
    for (size_t i = known; i-- > 0;) {
        has_served |= all[i].revents != 0;
        if (all[i].revents != 0 && !serve(clients[i])) {
            close(clients[i].socket);
            clients.erase(clients.begin() + ssize_t(i));
        }
    }
    if (all[known].revents != 0) {
        clients.push_back({accept(listener, nullptr, nullptr), {}});
    }
    // Writes are not answered, so they come first: whoever made them may rely on them by now.
    for (size_t i = 0; i < others.size(); i++) {
        others[i].revents = has_served ? short{0} : all[known + 1 + i].revents;
    }
}
