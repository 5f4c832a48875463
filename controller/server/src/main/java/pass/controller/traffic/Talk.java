package pass.controller.traffic;

import java.io.IOException;
import java.nio.ByteBuffer;

/** One flow, a few frames at a time. */
interface Talk {
  /** Starts flows of one kind. */
  interface Kind {
    Talk start(int flow, Content content);
  }

  /** Writes what comes next. False if that was the end. */
  boolean step(Wire wire) throws IOException;

  /** A SYN that gets no answer. */
  static Kind syns() {
    return (flow, content) ->
        wire -> {
          wire.tcp(Wire.Ends.ofFlow(flow, 80), true, Wire.SYN, flow, 0, ByteBuffer.allocate(0));
          return false;
        };
  }

  /** A DNS query that gets no answer. */
  static Kind lookups() {
    return (flow, content) ->
        wire -> {
          wire.udp(Wire.Ends.ofFlow(flow, 53), true, content.query());
          return false;
        };
  }

  /** Datagrams of no known protocol, both ways in turn, as in a call. */
  static Kind streams(int datagrams, int size) {
    return (flow, content) ->
        new Talk() {
          private int sent;

          @Override
          public boolean step(Wire wire) throws IOException {
            wire.udp(Wire.Ends.ofFlow(flow, 16384), sent % 2 == 0, content.noise(size));
            return ++sent < datagrams;
          }
        };
  }

  /** A TCP connection of no known protocol, that never ends. */
  static Kind transfers(int segmentBytes) {
    return (flow, content) -> {
      var connection = new Connection(flow, 5001);
      return wire -> {
        if (!connection.open(wire)) {
          connection.down(wire, content.noise(segmentBytes));
          connection.down(wire, content.noise(segmentBytes));
          connection.acknowledge(wire);
        }
        return true;
      };
    };
  }

  /** An HTTP connection. */
  static Kind pages(int requests, int bodyBytes) {
    return (flow, content) ->
        new Download(flow, content, requests, Download.FULL_SEGMENT, () -> content.page(bodyBytes));
  }

  /** The same with one response, in small segments. */
  static Kind trickles(int segments, int segmentBytes) {
    return (flow, content) ->
        new Download(flow, content, 1, segmentBytes, () -> content.page(segments * segmentBytes));
  }

  static Kind compressedPages(int requests) {
    return (flow, content) ->
        new Download(flow, content, requests, Download.FULL_SEGMENT, content::compressedPage);
  }
}
