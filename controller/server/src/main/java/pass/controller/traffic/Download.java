package pass.controller.traffic;

import java.io.IOException;

/** An HTTP connection from its handshake to its close. Every second segment is acknowledged. */
final class Download implements Talk {
  private static final int SEGMENT_BYTES = 1460;

  private final Connection connection;
  private final Content content;
  private final int bodyBytes;
  private int requestsLeft;
  private int bodyLeft;

  Download(int flow, Content content, int requests, int bodyBytes) {
    connection = new Connection(flow, 80);
    this.content = content;
    this.bodyBytes = bodyBytes;
    requestsLeft = requests;
  }

  @Override
  public boolean step(Wire wire) throws IOException {
    if (connection.open(wire)) {
      return true;
    }
    if (bodyLeft > 0) {
      for (int i = 0; i < 2 && bodyLeft > 0; i++) {
        int size = Math.min(bodyLeft, SEGMENT_BYTES);
        bodyLeft -= size;
        connection.down(wire, content.text(size));
      }
      connection.acknowledge(wire);
    } else if (requestsLeft > 0) {
      requestsLeft--;
      bodyLeft = bodyBytes;
      connection.up(wire, content.request());
      connection.down(wire, content.responseHead(bodyBytes));
    } else {
      connection.close(wire);
      return false;
    }
    return true;
  }
}
