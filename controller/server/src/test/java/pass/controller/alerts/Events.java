package pass.controller.alerts;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import pass.controller.support.TestController;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The spool of a device, and records such as the engine writes. */
final class Events {
  private static final JsonNode USUAL =
      Json.parse(
          """
          {"timestamp": "2024-05-01T12:00:00.000000+0000", "flow_id": 1125899906842624,
           "event_type": "alert", "src_ip": "192.0.2.1", "src_port": 40000,
           "dest_ip": "10.1.0.5", "dest_port": 80, "proto": "TCP", "pkt_src": "wire/pcap", "tx_id": 0,
           "alert": {"action": "allowed", "gid": 1, "signature_id": 1, "rev": 1, "severity": 3,
                     "signature": "A marker in a request", "category": "Misc activity"},
           "http": {"hostname": "shop.example", "url": "/cart?item=marker", "http_method": "GET",
                    "http_user_agent": "curl/7.88.1", "protocol": "HTTP/1.1", "length": 0},
           "app_proto": "http", "direction": "to_server",
           "flow": {"pkts_toserver": 3, "pkts_toclient": 1, "bytes_toserver": 290,
                    "bytes_toclient": 74, "start": "2024-05-01T12:00:00.000000+0000",
                    "src_ip": "192.0.2.1", "src_port": 40000, "dest_ip": "10.1.0.5", "dest_port": 80},
           "pass": {"policy": "web"}}""");

  final String spool = Hashes.randomHex(8);

  private final AtomicLong numbers = new AtomicLong();
  private final AlertStore store;
  private final String device;

  Events(TestController controller, String device) {
    this.store = controller.bean(AlertStore.class);
    this.device = device;
  }

  static ObjectNode event(long sid) {
    ObjectNode event = (ObjectNode) USUAL.deepCopy();
    event.withObject("alert").put("signature_id", sid);
    return event;
  }

  /** With numbers and sids from {@code first} to {@code last}. */
  static List<Alert> batch(long tenant, long first, long last) {
    return LongStream.rangeClosed(first, last)
        .mapToObj(n -> new Alert(n, tenant, event(n)))
        .toList();
  }

  static List<Long> sids(JsonNode events) {
    return events.valueStream().map(event -> event.at("/alert/signature_id").asLong()).toList();
  }

  void send(long tenant, JsonNode... events) {
    for (JsonNode event : events) {
      store.add(device, spool, List.of(new Alert(numbers.incrementAndGet(), tenant, event))).join();
    }
  }

  /** Their sids are their numbers. */
  void sendMany(long tenant, int count) {
    long last = numbers.addAndGet(count);
    store.add(device, spool, batch(tenant, last - count + 1, last)).join();
  }
}
