// What of nDPI needs its macros and the layout of its structures.
#include <ndpi_api.h>
#include <stdbool.h>

typedef struct ndpi_detection_module_struct Module;

Module *pass_ndpi_new(void) {
    Module *module = ndpi_init_detection_module(ndpi_dont_load_tor_hosts);
    if (!module)
        return NULL;
    NDPI_PROTOCOL_BITMASK all;
    NDPI_BITMASK_SET_ALL(all);
    ndpi_set_protocol_detection_bitmask2(module, &all);
    ndpi_finalize_initialization(module);
    return module;
}

// The packets lie one after the other. Writes the protocol, and what it carries or zero.
void pass_ndpi_dissect(Module *module, const uint8_t *packets, const uint16_t *lengths,
                       size_t count, uint16_t found[2]) {
    struct ndpi_flow_struct *flow = ndpi_calloc(1, ndpi_detection_get_sizeof_ndpi_flow_struct());
    found[0] = found[1] = NDPI_PROTOCOL_UNKNOWN;
    if (!flow)
        return;
    for (size_t i = 0; i < count && !found[0]; packets += lengths[i++]) {
        ndpi_protocol it = ndpi_detection_process_packet(module, flow, packets, lengths[i], i + 1);
        // A port says nothing of what speaks on it.
        if (flow->confidence == NDPI_CONFIDENCE_MATCH_BY_PORT)
            break;
        found[0] = it.master_protocol ? it.master_protocol : it.app_protocol;
        found[1] = it.master_protocol ? it.app_protocol : NDPI_PROTOCOL_UNKNOWN;
    }
    ndpi_free_flow(flow);
}

uint16_t pass_ndpi_host(Module *module, char *host, unsigned length, bool *is_advertising) {
    ndpi_protocol_match_result found = {0};
    ndpi_match_string_subprotocol(module, host, length, &found);
    *is_advertising = found.protocol_category == CUSTOM_CATEGORY_ADVERTISEMENT;
    return (uint16_t)found.protocol_id;
}
