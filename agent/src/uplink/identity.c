#include "uplink/identity.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

// A file without the member `format` has this one.
enum { FORMAT = 1 };

// Takes `text`, a memory BIO.
static json_t *string_of(BIO *text) {
    char *data;
    size_t size = ssl.BIO_get_mem_data(text, &data);
    json_t *string = json_stringn(data, size);
    ssl.BIO_free(text);
    return string;
}

static EVP_PKEY *read_key(const json_t *record) {
    BIO *text = allocated(ssl.BIO_new_mem_buf(text_at(record, "key"), -1));
    EVP_PKEY *key = ssl.PEM_read_bio_PrivateKey(text, NULL, NULL, "");
    ssl.BIO_free(text);
    return key;
}

static X509 *read_certificate(const json_t *record) {
    BIO *text = allocated(ssl.BIO_new_mem_buf(text_at(record, "certificate"), -1));
    X509 *certificate = ssl.PEM_read_bio_X509(text, NULL, NULL, "");
    ssl.BIO_free(text);
    return certificate;
}

static json_t *new_key(void) {
    EVP_PKEY *key = allocated(ssl.EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
    BIO *text = allocated(ssl.BIO_new(ssl.BIO_s_mem()));
    ssl.PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL);
    ssl.EVP_PKEY_free(key);
    return string_of(text);
}

static bool has_fingerprint(const X509 *certificate, const char *wanted) {
    unsigned char hash[crypto_hash_sha256_BYTES] = {0};
    Digest found;
    ssl.X509_digest(certificate, ssl.EVP_sha256(), hash, NULL);
    return equal(sodium_bin2hex(found.hex, sizeof found.hex, hash, sizeof hash), wanted);
}

// The one certificate that is trusted is that of the chain with the known fingerprint. OpenSSL does
// the rest, and refuses a device that poses as the controller, whose usage is `clientAuth`.
// Dates are not checked: the controller's key lives only as long as its process, and a device with
// a wrong clock must still get its policies.
static int verify(X509_STORE_CTX *check, void *owner) {
    const Identity *identity = owner;
    const char *wanted = identity_is_enrolling(identity) ? identity->token.authority.hex
                                                         : text_at(identity->record, "fingerprint");
    const OPENSSL_STACK *chain = (const OPENSSL_STACK *)ssl.X509_STORE_CTX_get0_untrusted(check);
    ssl.X509_STORE_CTX_set_flags(check, X509_V_FLAG_NO_CHECK_TIME);
    for (int i = 0; i < ssl.OPENSSL_sk_num(chain); i++) {
        X509 *certificate = ssl.OPENSSL_sk_value(chain, i);
        if (has_fingerprint(certificate, wanted))
            return ssl.X509_STORE_add_cert(ssl.X509_STORE_CTX_get0_store(check), certificate) &&
                   ssl.X509_verify_cert(check) > 0;
    }
    ssl.X509_STORE_CTX_set_error(check, X509_V_ERR_CERT_UNTRUSTED);
    return 0;
}

// A new context each time, so that an authority that was trusted once is not trusted for good.
static void renew_context(Identity *identity) {
    SSL_CTX *context = allocated(ssl.SSL_CTX_new(ssl.TLS_client_method()));
    ssl.SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    ssl.SSL_CTX_set_mode(context,
                         SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    // Frames say where they end.
    ssl.SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    ssl.SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    ssl.SSL_CTX_set_cert_verify_callback(context, verify, identity);
    ssl.SSL_CTX_free(identity->context);
    identity->context = context;
}

static bool save(const Identity *identity, json_t *record, Error *error) {
    json_object_set_new(record, "format", json_integer(FORMAT));
    char *text = allocated(json_dumps(record, JSON_INDENT(2)));
    bool ok = replace_file(identity->path, (Bytes){text, strlen(text)}, error);
    free(text);
    return ok || error_set(error, "%s: %s", identity->path, error->text);
}

static Digest digest_of_token(const Token *token) {
    return digest_of(token->secret, strlen(token->secret));
}

// The key is saved before it is sent, since only the same key may use the token again.
static bool begin_enrolment(Identity *identity, const Token *token, Error *error) {
    Digest digest = digest_of_token(token);
    identity->token = *token;
    if (equal(text_at(json_object_get(identity->record, "enrolling"), "token"), digest.hex))
        return true;
    json_object_set_new(identity->record, "enrolling",
                        json_pack("{ss so}", "token", digest.hex, "key", new_key()));
    return save(identity, identity->record, error);
}

static bool found_damage(const char *path, Error *error) {
    return error_set(error, "%s is damaged; remove it, and enrol with a new token", path);
}

json_t *identity_read(const char *path, Error *error) {
    if (access(path, R_OK) != 0) {
        if (errno == ENOENT)
            return json_object();
        error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    json_t *record = json_load_file(path, 0, NULL);
    if (!json_is_object(record))
        found_damage(path, error);
    else if (number_at(record, "format") > FORMAT)
        error_set(error, "%s has format %lld, from a newer pass-agent; this one knows format %d",
                  path, number_at(record, "format"), FORMAT);
    else
        return record;
    json_decref(record);
    return NULL;
}

bool identity_open(Identity *identity, const char *path, const Token *token, Error *error) {
    *identity = (Identity){.path = path};
    if (!openssl_load(error))
        return false;
    renew_context(identity);
    identity->record = identity_read(path, error);
    if (!identity->record)
        return false;
    identity->key = read_key(identity->record);
    identity->certificate = read_certificate(identity->record);
    if (json_object_get(identity->record, "key") && !(identity->key && identity->certificate))
        return found_damage(path, error);
    bool is_used = equal(text_at(identity->record, "token"), digest_of_token(token).hex);
    return !*token->secret || is_used || begin_enrolment(identity, token, error);
}

void identity_close(Identity *identity) {
    json_decref(identity->record);
    if (!identity->context)
        return;
    ssl.EVP_PKEY_free(identity->key);
    ssl.X509_free(identity->certificate);
    ssl.SSL_CTX_free(identity->context);
}

bool identity_is_enrolling(const Identity *identity) {
    return *identity->token.secret;
}

void identity_drop_token(Identity *identity) {
    sodium_memzero(&identity->token, sizeof identity->token);
    renew_context(identity);
}

SSL *identity_new_tls(const Identity *identity) {
    SSL *tls = allocated(ssl.SSL_new(identity->context));
    if (!identity_is_enrolling(identity)) {
        ssl.SSL_use_certificate(tls, identity->certificate);
        ssl.SSL_use_PrivateKey(tls, identity->key);
    }
    return tls;
}

// A renewal keeps the key, so that losing the reply loses nothing.
static json_t *applicant(const Identity *identity) {
    return identity_is_enrolling(identity) ? json_object_get(identity->record, "enrolling")
                                           : identity->record;
}

json_t *identity_request(const Identity *identity) {
    EVP_PKEY *key = read_key(applicant(identity));
    X509_REQ *request = allocated(ssl.X509_REQ_new());
    BIO *text = allocated(ssl.BIO_new(ssl.BIO_s_mem()));
    if (key && ssl.X509_REQ_set_pubkey(request, key) &&
        ssl.X509_NAME_add_entry_by_txt(ssl.X509_REQ_get_subject_name(request), "CN", MBSTRING_ASC,
                                       (const unsigned char *)"pass-agent", -1, -1, 0) &&
        ssl.X509_REQ_sign(request, key, ssl.EVP_sha256()))
        ssl.PEM_write_bio_X509_REQ(text, request);
    ssl.X509_REQ_free(request);
    ssl.EVP_PKEY_free(key);
    return string_of(text);
}

bool identity_accept(Identity *identity, const json_t *reply, Error *error) {
    json_t *record = json_copy(applicant(identity));
    json_object_set(record, "certificate", json_object_get(reply, "certificate"));
    if (identity_is_enrolling(identity))
        json_object_update_new(record, json_pack("{sI ss ss}", "device", number_at(reply, "device"),
                                                 "name", text_at(reply, "name"), "fingerprint",
                                                 identity->token.authority.hex));
    EVP_PKEY *key = read_key(record);
    X509 *certificate = read_certificate(record);
    bool ok = key && certificate && json_object_get(reply, "certificate") &&
              ssl.X509_check_private_key(certificate, key);
    ok = ok ? save(identity, record, error)
            : error_set(error, "the certificate that it sent is not for this device's key");
    ssl.EVP_PKEY_free(ok ? identity->key : key);
    ssl.X509_free(ok ? identity->certificate : certificate);
    json_decref(ok ? identity->record : record);
    if (!ok)
        return false;
    identity->record = record;
    identity->key = key;
    identity->certificate = certificate;
    identity_drop_token(identity);
    return true;
}

// NULL is now.
static long seconds_between(const ASN1_TIME *from, const ASN1_TIME *to) {
    int days = 0, seconds = 0;
    ssl.ASN1_TIME_diff(&days, &seconds, from, to);
    return days * 86400L + seconds;
}

bool identity_is_ageing(const Identity *identity) {
    const ASN1_TIME *start = ssl.X509_get0_notBefore(identity->certificate);
    const ASN1_TIME *end = ssl.X509_get0_notAfter(identity->certificate);
    return seconds_between(start, NULL) < 0 ||
           3 * seconds_between(NULL, end) < seconds_between(start, end);
}

static const char *day_of(Arena *arena, const ASN1_TIME *time) {
    struct tm day = {0};
    ssl.ASN1_TIME_to_tm(time, &day);
    return formatted(arena, "%d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}

const char *identity_life(Arena *arena, const Identity *identity) {
    return formatted(arena, "from %s to %s",
                     day_of(arena, ssl.X509_get0_notBefore(identity->certificate)),
                     day_of(arena, ssl.X509_get0_notAfter(identity->certificate)));
}
