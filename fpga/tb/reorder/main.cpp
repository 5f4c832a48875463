#include "bench.h"
#include "cases.h"

int main(int count, char **arguments) {
    if (count != 2) {
        std::puts("usage: bench FOLDER_OF_VECTORS");
        return 2;
    }
    run_vectors(arguments[1]);
    run_behaviours();
    run_random();
    run_speeds();
    std::puts("reorder: ok");
}
