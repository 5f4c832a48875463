package pass.controller.southbound;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/**
 * Both in seconds.
 *
 * @param greeting from accepting a connection to its `enrol` or `hello`, the handshake included
 */
@Component
record Timing(
    @Value("${pass.heartbeat-seconds:10}") long heartbeat,
    @Value("${pass.greeting-seconds:20}") long greeting) {}
