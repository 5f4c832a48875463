#include "watchdog/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/port.h"

#define STAND_IN "pass_stand_in"

// "PA". The first priority, since a filter ahead of ours could keep frames from it.
enum { HANDLE = 0x5041, PRIORITY = 1, MOST_MAPS = 16 };

static const __u32 FIRST = 0;

static const unsigned char OBJECT[] __attribute__((aligned(8))) = {
#include "watchdog.inc"
};

static struct bpf_tc_hook hook_of(unsigned port) {
    return (struct bpf_tc_hook){sizeof(struct bpf_tc_hook), (int)port, BPF_TC_INGRESS, .parent = 0};
}

static struct bpf_tc_opts our_filter(void) {
    return (struct bpf_tc_opts){sizeof(struct bpf_tc_opts), .handle = HANDLE, .priority = PRIORITY};
}

static bool failed(Error *error, const char *action, int cause) {
    return error_set(error, "the watchdog cannot %s: %s", action, strerror(cause));
}

// Whether our program is on the port. If so, `maps` gets the ids of its maps, and then zeros.
static bool find_attached(unsigned port, __u32 maps[MOST_MAPS]) {
    struct bpf_tc_hook hook = hook_of(port);
    struct bpf_tc_opts filter = our_filter();
    // To libbpf, a filter that is not there is worth a warning.
    libbpf_print_fn_t print = libbpf_set_print(NULL);
    int program = bpf_tc_query(&hook, &filter) == 0 ? bpf_prog_get_fd_by_id(filter.prog_id) : -1;
    libbpf_set_print(print);
    if (program < 0)
        return false;
    struct bpf_prog_info info = {.nr_map_ids = MOST_MAPS, .map_ids = (uintptr_t)maps};
    __u32 size = sizeof info;
    bool is_ours = bpf_obj_get_info_by_fd(program, &info, &size) == 0 && equal(info.name, STAND_IN);
    close(program);
    return is_ours;
}

static struct bpf_map_info info_of(int map) {
    struct bpf_map_info info = {0};
    __u32 size = sizeof info;
    bpf_obj_get_info_by_fd(map, &info, &size);
    return info;
}

static void take_over(struct bpf_object *object, __u32 id) {
    int old = bpf_map_get_fd_by_id(id);
    if (old < 0)
        return;
    struct bpf_map_info info = info_of(old);
    struct bpf_map *map = bpf_object__find_map_by_name(object, info.name);
    if (map && !bpf_map__is_internal(map) && info.type == bpf_map__type(map) &&
        info.key_size == bpf_map__key_size(map) && info.value_size == bpf_map__value_size(map) &&
        info.max_entries == bpf_map__max_entries(map))
        bpf_map__reuse_fd(map, old);
    close(old);
}

static int program_named(const Kernel *kernel, const char *name) {
    return bpf_program__fd(bpf_object__find_program_by_name(kernel->object, name));
}

static int map_named(const Kernel *kernel, const char *name) {
    return bpf_object__find_map_fd_by_name(kernel->object, name);
}

static bool load(Kernel *kernel, const __u32 ports[2], Error *error) {
    kernel->object = bpf_object__open_mem(OBJECT, sizeof OBJECT, NULL);
    if (!kernel->object)
        return failed(error, "read its programs", errno);
    __u32 maps[MOST_MAPS] = {0};
    if (find_attached(ports[INSIDE_PORT], maps))
        for (size_t i = 0; i < MOST_MAPS && maps[i]; i++)
            take_over(kernel->object, maps[i]);
    struct bpf_map *constants = bpf_object__find_map_by_name(kernel->object, ".rodata.ports");
    if (!constants || bpf_map__set_initial_value(constants, ports, 2 * sizeof *ports) != 0 ||
        bpf_object__load(kernel->object) != 0)
        return failed(error, "load its programs, which are for Linux 5.17 or later", errno);
    kernel->lease = map_named(kernel, "lease");
    kernel->banks = map_named(kernel, "banks");
    kernel->accounts = map_named(kernel, "accounts");
    kernel->gate = program_named(kernel, "pass_gate");
    kernel->identity =
        (__u64)info_of(kernel->lease).id << 32 | info_of(map_named(kernel, "is_taken")).id;
    return true;
}

static bool attach(const Kernel *kernel, unsigned port, const char *name, Error *error) {
    struct bpf_tc_hook hook = hook_of(port);
    struct bpf_tc_opts filter = our_filter();
    filter.prog_fd = program_named(kernel, STAND_IN);
    filter.flags = BPF_TC_F_REPLACE;
    // The engine's own request ends with it, and a card would then discard what is to be forwarded.
    if (!port_set_flag(name, IFF_PROMISC, true))
        return error_set(error, "the watchdog cannot make %s promiscuous: %s", name,
                         strerror(errno));
    // It may well be there, and any other failure is the next call's too.
    libbpf_print_fn_t print = libbpf_set_print(NULL);
    bpf_tc_hook_create(&hook);
    libbpf_set_print(print);
    return bpf_tc_attach(&hook, &filter) == 0 ||
           error_set(error, "the watchdog cannot add a tc filter of priority %d to %s: %s",
                     PRIORITY, name, strerror(errno));
}

bool kernel_attach(Kernel *kernel, const char *const ports[2], Error *error) {
    *kernel = (Kernel){0};
    __u32 *indexes = kernel->ports;
    for (size_t i = 0; i < 2; i++) {
        indexes[i] = if_nametoindex(ports[i]);
        if (!indexes[i])
            return error_set(error, "there is no interface \"%s\"", ports[i]);
    }
    if (indexes[0] == indexes[1])
        return error_set(error, "--inside and --outside are both %s", ports[0]);
    // Without it, an earlier agent's maps cannot be found.
    __u32 any;
    if (bpf_map_get_next_id(0, &any) == -EPERM)
        return error_set(error, "--watchdog needs root with CAP_SYS_ADMIN; under systemd, add that "
                                "to the unit's CapabilityBoundingSet");
    return load(kernel, indexes, error) && attach(kernel, indexes[0], ports[0], error) &&
           attach(kernel, indexes[1], ports[1], error);
}

bool kernel_has_lost_a_port(const Kernel *kernel) {
    char name[IF_NAMESIZE];
    return (!if_indextoname(kernel->ports[0], name) || !if_indextoname(kernel->ports[1], name)) &&
           errno == ENXIO;
}

void kernel_close(Kernel *kernel) {
    bpf_object__close(kernel->object);
}

bool kernel_detach(const char *port, bool *was_attached, Error *error) {
    struct bpf_tc_hook hook = hook_of(if_nametoindex(port));
    struct bpf_tc_opts filter = our_filter(), found = our_filter();
    libbpf_print_fn_t print = libbpf_set_print(NULL);
    bool is_attached = hook.ifindex && bpf_tc_query(&hook, &found) == 0;
    libbpf_set_print(print);
    *was_attached |= is_attached;
    return !is_attached ||
           (bpf_tc_detach(&hook, &filter) == 0 && port_set_flag(port, IFF_PROMISC, false)) ||
           error_set(error, "cannot take the watchdog off %s: %s", port, strerror(errno));
}

bool kernel_flip(const Kernel *kernel, const KernelBank *bank, Error *error) {
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_INNER_MAP);
    __u32 count = bank->rows.count;
    int rows = bpf_map_create(BPF_MAP_TYPE_ARRAY, "pass_bank", sizeof(__u32), sizeof(BankRow),
                              count, &options);
    if (rows < 0)
        return failed(error, "make a bank", errno);
    __u32 *indexes = allocate(count, sizeof *indexes);
    for (__u32 i = 0; i < count; i++)
        indexes[i] = i;
    bool ok = (bpf_map_update_batch(rows, indexes, bank->rows.items, &count, NULL) == 0 &&
               bpf_map_update_elem(kernel->banks, &FIRST, &rows, BPF_ANY) == 0) ||
              failed(error, "write a bank", errno);
    free(indexes);
    close(rows);
    return ok;
}

json_int_t kernel_epoch(const Kernel *kernel) {
    __u32 id;
    int rows = bpf_map_lookup_elem(kernel->banks, &FIRST, &id) == 0 ? bpf_map_get_fd_by_id(id) : -1;
    if (rows < 0)
        return 0;
    BankRow row = {0};
    if (info_of(rows).value_size == sizeof row)
        bpf_map_lookup_elem(rows, &FIRST, &row);
    close(rows);
    return (json_int_t)row.head.epoch;
}

bool kernel_is_leased(const Kernel *kernel) {
    Lease lease;
    return bpf_map_lookup_elem(kernel->lease, &FIRST, &lease) == 0 && uv_hrtime() < lease.until;
}
