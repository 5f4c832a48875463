// What the command line says of the controller.
#pragma once

#include "uplink/address.h"
#include "uplink/token.h"

enum { LEAST_SPOOL_BYTES = 1 << 20, USUAL_SPOOL_BYTES = 256 << 20 };

typedef struct {
    Controllers controllers; // none if the files are in charge
    Token token;
    json_int_t spool_bytes;
} UplinkOptions;
