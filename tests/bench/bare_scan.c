// Searches each TCP and UDP payload of some captures with Hyperscan, and does nothing else.
//
// Standard input has a pattern a line: 1 or 0 for whether case is ignored, a space, and a regex.
// For each capture it prints CPU seconds, bytes of frames, bytes of payloads, and matches.
#include <err.h>
#include <fcntl.h>
#include <hs.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_PATTERNS = 1 << 20, FILE_HEADER = 24, RECORD_HEADER = 16, LINK_ETHERNET = 1 };

struct bytes {
    const uint8_t *data;
    size_t size;
};

static struct bytes after(struct bytes all, size_t count) {
    return count < all.size ? (struct bytes){all.data + count, all.size - count}
                            : (struct bytes){NULL, 0};
}

static struct bytes first(struct bytes all, size_t count) {
    return (struct bytes){all.data, count < all.size ? count : all.size};
}

// Past the end, every byte reads as zero.
static size_t byte_at(struct bytes all, size_t at) {
    return at < all.size ? all.data[at] : 0;
}

static size_t big16(struct bytes all, size_t at) {
    return byte_at(all, at) << 8 | byte_at(all, at + 1);
}

static size_t little32(struct bytes all, size_t at) {
    return byte_at(all, at) | byte_at(all, at + 1) << 8 | byte_at(all, at + 2) << 16 |
           byte_at(all, at + 3) << 24;
}

static struct bytes payload_of(struct bytes frame) {
    struct bytes typed = after(frame, 12);
    while (big16(typed, 0) == 0x8100 || big16(typed, 0) == 0x88a8)
        typed = after(typed, 4);
    struct bytes ip = after(typed, 2);
    struct bytes transport = {NULL, 0};
    size_t protocol = 0;
    if (big16(typed, 0) == 0x0800) {
        protocol = byte_at(ip, 9);
        transport = after(first(ip, big16(ip, 2)), (byte_at(ip, 0) & 15) * 4);
    } else if (big16(typed, 0) == 0x86dd) {
        protocol = byte_at(ip, 6);
        transport = first(after(ip, 40), big16(ip, 4));
    }
    if (protocol == IPPROTO_TCP)
        return after(transport, (byte_at(transport, 12) >> 4) * 4);
    return after(transport, protocol == IPPROTO_UDP ? 8 : transport.size);
}

static hs_database_t *compile_input(void) {
    static const char *expressions[MOST_PATTERNS];
    static unsigned flags[MOST_PATTERNS], ids[MOST_PATTERNS];
    unsigned count = 0;
    for (size_t room = 0;; count++) {
        char *line = NULL;
        if (getline(&line, &room, stdin) < 3)
            break;
        if (count == MOST_PATTERNS)
            errx(1, "more than %d patterns", MOST_PATTERNS);
        line[strcspn(line, "\n")] = '\0';
        expressions[count] = line + 2;
        flags[count] = HS_FLAG_SINGLEMATCH | (line[0] == '1' ? HS_FLAG_CASELESS : 0);
        ids[count] = count;
    }
    hs_database_t *database = NULL;
    hs_compile_error_t *error = NULL;
    if (hs_compile_multi(expressions, flags, ids, count, HS_MODE_BLOCK, NULL, &database, &error))
        errx(1, "pattern %d: %s", error->expression + 1, error->message);
    return database;
}

static int count_match(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
                       void *matches) {
    (void)id, (void)from, (void)to, (void)flags;
    ++*(size_t *)matches;
    return 0;
}

static struct bytes map_capture(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        err(1, "%s", path);
    struct bytes all = {NULL, (size_t)status.st_size};
    all.data = mmap(NULL, all.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (all.data == MAP_FAILED)
        err(1, "%s", path);
    close(file);
    if (big16(all, 2) != 0xb2a1 || little32(all, 20) != LINK_ETHERNET)
        errx(1, "%s is not a little-endian pcap file of Ethernet frames", path);
    return all;
}

static void scan(const char *path, const hs_database_t *database, hs_scratch_t *scratch) {
    clock_t began = clock();
    struct bytes all = map_capture(path);
    size_t frame_bytes = 0, payload_bytes = 0, matches = 0;
    for (struct bytes rest = after(all, FILE_HEADER); rest.size > 0;) {
        struct bytes frame = first(after(rest, RECORD_HEADER), little32(rest, 8));
        struct bytes payload = payload_of(frame);
        if (payload.size > 0 && hs_scan(database, (const char *)payload.data,
                                        (unsigned)payload.size, 0, scratch, count_match, &matches))
            errx(1, "%s: a scan failed", path);
        frame_bytes += frame.size;
        payload_bytes += payload.size;
        rest = after(rest, RECORD_HEADER + frame.size);
    }
    double seconds = (double)(clock() - began + 1) / CLOCKS_PER_SEC;
    printf("%f %zu %zu %zu\n", seconds, frame_bytes, payload_bytes, matches);
    munmap((void *)all.data, all.size);
}

int main(int argc, char **argv) {
    hs_database_t *database = compile_input();
    hs_scratch_t *scratch = NULL;
    if (hs_alloc_scratch(database, &scratch) != HS_SUCCESS)
        errx(1, "no memory for Hyperscan's scratch space");
    for (int index = 1; index < argc; index++)
        scan(argv[index], database, scratch);
    return 0;
}
