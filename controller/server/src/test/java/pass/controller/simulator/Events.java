package pass.controller.simulator;

import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;

/** Made-up EVE records of a usual size. */
public final class Events {
  private static final DateTimeFormatter EVE_TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSSSSZ");

  private static final String REST =
      """
      "category":"Web Application Attack","severity":1},"event_type":"alert","proto":"TCP",\
      "dest_ip":"10.1.0.5","dest_port":80,"app_proto":"http","direction":"to_server",\
      "http":{"hostname":"shop.example.com","url":"/search?q=marker","http_method":"GET",\
      "http_user_agent":"curl/8.0","protocol":"HTTP/1.1"},"flow":{"pkts_toserver":4,\
      "pkts_toclient":3,"bytes_toserver":412,"bytes_toclient":206}}""";

  private Events() {}

  /** Its {@code flow_id} tells it from every other. */
  public static String alert(long device, long number) {
    return "{\"timestamp\":\""
        + EVE_TIME.format(ZonedDateTime.now(ZoneOffset.UTC))
        + "\",\"flow_id\":"
        + (device << 32 | number)
        + ",\"src_ip\":\"192.0.2."
        + number % 250
        + "\",\"src_port\":"
        + (1024 + number % 60_000)
        + ",\"alert\":{\"action\":\"blocked\",\"gid\":1,\"rev\":1,\"signature_id\":"
        + (1_000_000 + number % 100)
        + ",\"signature\":\"Simulated marker in a request\","
        + REST;
  }
}
