package pass.controller.rulesets;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A feed on loopback. */
final class FeedServer implements AutoCloseable {
  final List<Headers> requests = new CopyOnWriteArrayList<>();

  private final HttpServer server;
  private volatile HttpHandler handler;

  FeedServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          requests.add(exchange.getRequestHeaders());
          handler.handle(exchange);
        });
    server.start();
  }

  String url() {
    return "http://reader:SECRET@127.0.0.1:%d/SECRET/rules.tar.gz?key=SECRET"
        .formatted(server.getAddress().getPort());
  }

  String plainUrl() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  void answer(HttpHandler handler) {
    this.handler = handler;
  }

  void serve(byte[] body) {
    String etag = "\"" + Arrays.hashCode(body) + "\"";
    answer(
        exchange -> {
          exchange.getResponseHeaders().add("ETag", etag);
          boolean isKnown = etag.equals(exchange.getRequestHeaders().getFirst("If-None-Match"));
          reply(exchange, isKnown ? 304 : 200, isKnown ? new byte[0] : body);
        });
  }

  void fail(int status) {
    answer(exchange -> reply(exchange, status, new byte[0]));
  }

  void redirect(String location) {
    answer(
        exchange -> {
          exchange.getResponseHeaders().add("Location", location);
          reply(exchange, 302, new byte[0]);
        });
  }

  private static void reply(HttpExchange exchange, int status, byte[] body) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
      if (body.length > 0) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
