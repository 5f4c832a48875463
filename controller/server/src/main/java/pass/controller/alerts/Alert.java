package pass.controller.alerts;

import tools.jackson.databind.JsonNode;

/**
 * One record of a device's spool.
 *
 * @param tenant its uid, or zero for the operator
 * @param event an EVE record, which the store may change. Anything else is kept too, null included
 */
public record Alert(long number, long tenant, JsonNode event) {}
