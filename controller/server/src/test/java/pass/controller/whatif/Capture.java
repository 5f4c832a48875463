package pass.controller.whatif;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** A pcap file of UDP datagrams over raw IPv4, without checksums. */
final class Capture {
  private static final String HEADER = "a1b2c3d40002000400000000000000000000ffff00000065";

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  Capture() {
    bytes.writeBytes(HexFormat.of().parseHex(HEADER));
  }

  Capture datagram(String source, String destination, int port, String text) {
    byte[] payload = text.getBytes(UTF_8);
    int size = 28 + payload.length;
    ByteBuffer record = ByteBuffer.allocate(16 + size);
    record.putInt(1_750_000_000).putInt(0).putInt(size).putInt(size);
    record.putInt(0x45000000 | size).putInt(0).putInt(0x40110000);
    for (String part : (source + "." + destination).split("\\.", -1)) {
      record.put((byte) Integer.parseInt(part));
    }
    record.putInt(40000 << 16 | port).putInt((size - 20) << 16).put(payload);
    bytes.writeBytes(record.array());
    return this;
  }

  byte[] bytes() {
    return bytes.toByteArray();
  }
}
