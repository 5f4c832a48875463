package pass.controller.traffic;

import java.io.IOException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An HTTP connection from its handshake to its close. Every second segment is acknowledged. */
final class Download implements Talk {
  static final int FULL_SEGMENT = 1460;

  private final Connection connection;
  private final Content content;
  private final int segmentBytes;
  private final Supplier<Content.Page> pages;
  private Content.@Nullable Page page;
  private int requestsLeft;
  private int bodyLeft;

  Download(
      int flow, Content content, int requests, int segmentBytes, Supplier<Content.Page> pages) {
    connection = new Connection(flow, 80);
    this.content = content;
    this.segmentBytes = segmentBytes;
    this.pages = pages;
    requestsLeft = requests;
  }

  @Override
  public boolean step(Wire wire) throws IOException {
    if (connection.open(wire)) {
      return true;
    }
    if (page != null && bodyLeft > 0) {
      for (int i = 0; i < 2 && bodyLeft > 0; i++) {
        int size = Math.min(bodyLeft, segmentBytes);
        bodyLeft -= size;
        connection.down(wire, page.next().apply(size));
      }
      connection.acknowledge(wire);
    } else if (requestsLeft > 0) {
      requestsLeft--;
      page = pages.get();
      bodyLeft = page.size();
      connection.up(wire, content.request());
      connection.down(wire, content.responseHead(page));
    } else {
      connection.close(wire);
      return false;
    }
    return true;
  }
}
