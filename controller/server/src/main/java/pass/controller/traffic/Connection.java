package pass.controller.traffic;

import static pass.controller.traffic.Wire.ACK;
import static pass.controller.traffic.Wire.FIN;
import static pass.controller.traffic.Wire.SYN;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Both ends of a TCP connection that loses nothing. */
final class Connection {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private final Wire.Ends ends;
  private boolean isOpen;

  // The next sequence number of each end.
  private int client;
  private int server;

  Connection(int flow, int serverPort) {
    ends = Wire.Ends.ofFlow(flow, serverPort);
    client = flow;
    server = ~flow;
  }

  /** False if it was open already. */
  boolean open(Wire wire) throws IOException {
    if (isOpen) {
      return false;
    }
    exchange(wire, SYN);
    isOpen = true;
    return true;
  }

  void close(Wire wire) throws IOException {
    exchange(wire, FIN | ACK);
  }

  void acknowledge(Wire wire) throws IOException {
    up(wire, NOTHING);
  }

  void up(Wire wire, ByteBuffer data) throws IOException {
    int seq = client;
    client += data.remaining();
    wire.tcp(ends, true, ACK, seq, server, data);
  }

  void down(Wire wire, ByteBuffer data) throws IOException {
    int seq = server;
    server += data.remaining();
    wire.tcp(ends, false, ACK, seq, client, data);
  }

  private void exchange(Wire wire, int flags) throws IOException {
    wire.tcp(ends, true, flags, client++, isOpen ? server : 0, NOTHING);
    wire.tcp(ends, false, flags | ACK, server++, client, NOTHING);
    acknowledge(wire);
  }
}
