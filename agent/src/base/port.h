// The IFF_ flags of a network interface.
#pragma once

#include <stdbool.h>

// False for one that is not there.
bool port_has_flag(const char *port, int flag);
// Leaves the cause of a failure in errno.
bool port_set_flag(const char *port, int flag, bool is_set);
