package pass.controller.traffic;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** Writes frames as a pcap file. TCP and UDP checksums are left to a network card, and so zero. */
final class Wire {
  /** The client is a private address, and the server one of those kept for benchmarks. */
  record Ends(int client, int clientPort, int server, int serverPort) {
    static Ends ofFlow(int number, int serverPort) {
      int client = 0x0a000000 | ((1 + number) & 0xffffff);
      return new Ends(client, 32768 + number % 28000, 0xc6120001 + number % 250, serverPort);
    }
  }

  static final int FIN = 0x01;
  static final int SYN = 0x02;
  static final int ACK = 0x10;

  private static final int ETHERNET_BYTES = 14;
  private static final int IP_BYTES = 20;
  private static final int TCP_BYTES = 20;
  private static final int UDP_BYTES = 8;
  private static final int MOST_RECORD_BYTES = 1600;
  private static final int FIRST_SECOND = 1_750_000_000;

  // Slow enough for flows to time out within a capture, as they do on a device.
  private static final int FRAMES_PER_SECOND = 2000;

  private final ByteBuffer buffer = ByteBuffer.allocate(256 << 10);
  private final OutputStream out;
  private int frames;
  private long bytes;

  Wire(OutputStream out) {
    this.out = out;
    buffer.putInt(0xa1b2c3d4).putInt(0x00020004).putLong(0).putInt(0xffff).putInt(1);
  }

  int frames() {
    return frames;
  }

  long bytes() {
    return bytes;
  }

  void tcp(Ends ends, boolean isUp, int flags, int seq, int ack, ByteBuffer data)
      throws IOException {
    begin(ends, isUp, 6, TCP_BYTES + data.remaining());
    buffer.putInt(seq).putInt(ack).putShort((short) (0x5000 | flags));
    buffer.putShort((short) 0xffff).putInt(0).put(data);
  }

  void udp(Ends ends, boolean isUp, ByteBuffer data) throws IOException {
    begin(ends, isUp, 17, UDP_BYTES + data.remaining());
    buffer.putShort((short) (UDP_BYTES + data.remaining())).putShort((short) 0).put(data);
  }

  void flush() throws IOException {
    out.write(buffer.array(), 0, buffer.position());
    buffer.clear();
  }

  /** All up to the ports. {@code isUp} is towards the server. */
  private void begin(Ends ends, boolean isUp, int protocol, int transportBytes) throws IOException {
    if (buffer.remaining() < MOST_RECORD_BYTES) {
      flush();
    }
    int length = ETHERNET_BYTES + IP_BYTES + transportBytes;
    buffer.putInt(FIRST_SECOND + frames / FRAMES_PER_SECOND);
    buffer.putInt(frames % FRAMES_PER_SECOND * (1_000_000 / FRAMES_PER_SECOND));
    buffer.putInt(length).putInt(length);
    frames++;
    bytes += length;
    buffer.putShort((short) 0x0200).putInt(isUp ? 2 : 1);
    buffer.putShort((short) 0x0200).putInt(isUp ? 1 : 2).putShort((short) 0x0800);

    int header = buffer.position();
    buffer.putInt(0x45000000 | (IP_BYTES + transportBytes)).putInt((frames << 16) | 0x4000);
    buffer.putInt(0x40000000 | (protocol << 16));
    buffer.putInt(isUp ? ends.client : ends.server).putInt(isUp ? ends.server : ends.client);
    int sum = 0;
    for (int at = header; at < header + IP_BYTES; at += 2) {
      sum += buffer.getChar(at);
      sum = (sum & 0xffff) + (sum >> 16);
    }
    buffer.putShort(header + 10, (short) ~sum);
    buffer.putShort((short) (isUp ? ends.clientPort : ends.serverPort));
    buffer.putShort((short) (isUp ? ends.serverPort : ends.clientPort));
  }
}
