#include "uplink/openssl.h"

#include <dlfcn.h>

#define LIBRARY "libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)

struct OpenSsl ssl;

bool openssl_load(Error *error) {
#define PLACE(name) {#name, (void **)&ssl.name},
    const struct {
        const char *name;
        void **pointer;
    } places[] = {OPENSSL_FUNCTIONS(PLACE)};
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool ok = library != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(places); i++) {
        *places[i].pointer = dlsym(library, places[i].name);
        ok = *places[i].pointer != NULL;
    }
    return ok || error_set(error, "--controller needs OpenSSL: %s", dlerror());
}
