// Who the device is, and whom it trusts: its key, its certificate and its authority. They are kept
// in one private file, so that they change together.
#pragma once

#include "uplink/openssl.h"
#include "uplink/token.h"

#define IDENTITY_FILE "identity.json"

typedef struct {
    const char *path;
    json_t *record;
    Token token; // while it has yet to be used
    EVP_PKEY *key;
    X509 *certificate; // NULL before the first enrolment
    SSL_CTX *context;
} Identity;

// The file's object, which is empty if there is no file. NULL if it is damaged or of a newer
// format.
json_t *identity_read(const char *path, Error *error);

// A token that has been used is ignored. To be closed even after an error, and never moved.
bool identity_open(Identity *identity, const char *path, const Token *token, Error *error);
void identity_close(Identity *identity);

bool identity_is_enrolling(const Identity *identity);
// Gives the token up, and goes on as the device that it was, if it was one.
void identity_drop_token(Identity *identity);
// For one connection. It accepts only servers of the token's authority, or else of its own.
SSL *identity_new_tls(const Identity *identity);

// The `csr` of `enrol` or `renew`.
json_t *identity_request(const Identity *identity);
// Takes the body of `enrolled` or `renewed`. After an error nothing has changed.
bool identity_accept(Identity *identity, const json_t *reply, Error *error);
// Whether less than a third of the certificate's life is left, or the clock cannot tell.
bool identity_is_ageing(const Identity *identity);
// As "from 2026-01-01 to 2027-01-01".
const char *identity_life(Arena *arena, const Identity *identity);
