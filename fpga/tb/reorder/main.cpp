#include "bench.h"
#include "cases.h"

#include <cstring>

// A large model goes without the vectors, since each of their cases begins by clearing its tables.
int main(int count, char **arguments) {
    if (count != 2) {
        std::puts("usage: bench FOLDER_OF_VECTORS | --no-vectors");
        return 2;
    }
    if (std::strcmp(arguments[1], "--no-vectors") != 0) {
        run_vectors(arguments[1]);
    }
    run_speeds();
    run_behaviours();
    run_random();
    std::puts("reorder: ok");
}
