// An enrolment token: pass1.SECRET.FINGERPRINT.
#pragma once

#include "base/files.h"

#define TOKEN_VARIABLE "PASS_ENROL_TOKEN"

typedef struct {
    char secret[256]; // "" if there is no token
    Digest authority; // the SHA-256 of its certificate
} Token;

// The error does not repeat the text.
bool token_parse(const char *text, Token *token, Error *error);
