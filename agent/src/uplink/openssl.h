// OpenSSL, loaded when it is needed. Linking it would treble the time that `pass-agent compile`
// takes to start, and the controller runs that for every write.
#pragma once

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/text.h"

// clang-format off
#define OPENSSL_FUNCTIONS(X) \
    X(ASN1_TIME_diff) X(ASN1_TIME_to_tm) \
    X(BIO_ctrl) X(BIO_free) X(BIO_new) X(BIO_new_mem_buf) X(BIO_s_mem) \
    X(ERR_clear_error) X(ERR_peek_error) X(ERR_reason_error_string) \
    X(EVP_PKEY_Q_keygen) X(EVP_PKEY_free) X(EVP_sha256) X(OPENSSL_sk_num) X(OPENSSL_sk_value) \
    X(PEM_read_bio_PrivateKey) X(PEM_read_bio_X509) X(PEM_write_bio_PrivateKey) \
    X(PEM_write_bio_X509_REQ) \
    X(SSL_CTX_ctrl) X(SSL_CTX_free) X(SSL_CTX_new) X(SSL_CTX_set_cert_verify_callback) \
    X(SSL_CTX_set_options) X(SSL_CTX_set_verify) X(SSL_connect) X(SSL_free) X(SSL_get_error) \
    X(SSL_get_verify_result) X(SSL_new) X(SSL_read) X(SSL_set_fd) X(SSL_shutdown) \
    X(SSL_use_PrivateKey) X(SSL_use_certificate) X(SSL_write) X(TLS_client_method) \
    X(X509_NAME_add_entry_by_txt) X(X509_REQ_free) X(X509_REQ_get_subject_name) X(X509_REQ_new) \
    X(X509_REQ_set_pubkey) X(X509_REQ_sign) X(X509_STORE_CTX_get0_store) \
    X(X509_STORE_CTX_get0_untrusted) X(X509_STORE_CTX_set_error) X(X509_STORE_CTX_set_flags) \
    X(X509_STORE_add_cert) \
    X(X509_check_private_key) X(X509_digest) X(X509_free) X(X509_get0_notAfter) \
    X(X509_get0_notBefore) X(X509_verify_cert) X(X509_verify_cert_error_string)
// clang-format on

#define OPENSSL_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)

extern struct OpenSsl { OPENSSL_FUNCTIONS(OPENSSL_POINTER) } ssl;

// Fills `ssl`.
bool openssl_load(Error *error);
