package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** passctl in this process, and a server on loopback that gives the replies it is told to. */
abstract class Rig {
  record Seen(String line, Headers headers, String body) {}

  record Run(int status, String out, String err) {}

  private record Answer(int status, String body) {}

  @TempDir Path folder;
  final List<Seen> seen = new CopyOnWriteArrayList<>();
  final Map<String, String> environment = new HashMap<>();
  private final Map<String, Deque<Answer>> answers = new ConcurrentHashMap<>();
  private HttpServer server;

  @BeforeEach
  void serve() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::reply);
    server.start();
    environment.putAll(Map.of("HOME", folder.toString(), "PASS_SERVER", url(), "PASS_TOKEN", "s3"));
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Answers to one request are given in turn, and the last is repeated. ' stands for ". */
  void on(String line, int status, String body) {
    answers
        .computeIfAbsent(line, unused -> new ArrayDeque<>())
        .add(new Answer(status, body.replace('\'', '"')));
  }

  void asTenant() {
    on("GET /me", 200, "{'name': 'ann', 'role': 'admin', 'tenant': 'acme'}");
  }

  void asOperator() {
    on("GET /me", 200, "{'name': 'root', 'role': 'operator'}");
  }

  List<Seen> writes() {
    return seen.stream().filter(request -> !request.line().startsWith("GET")).toList();
  }

  Run run(String words) {
    return run(words, "");
  }

  Run run(String words, String input) {
    return run(words, input.getBytes(UTF_8));
  }

  Run run(String words, byte[] input) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    var in = new ByteArrayInputStream(input);
    var terminal = new Terminal(in, new PrintWriter(out), new PrintWriter(err), environment);
    return new Run(Passctl.run(terminal, words.split(" ", -1)), out.toString(), err.toString());
  }

  private void reply(HttpExchange exchange) throws IOException {
    String line =
        exchange.getRequestMethod()
            + " "
            + exchange.getRequestURI().toString().replace("/api/v1", "");
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    seen.add(new Seen(line, exchange.getRequestHeaders(), body.replace('"', '\'')));
    Deque<Answer> next =
        answers.getOrDefault(line, new ArrayDeque<>(List.of(new Answer(404, "{}"))));
    Answer answer = next.size() > 1 ? next.remove() : next.element();
    exchange.getResponseHeaders().add("ETag", "\"seen\"");
    exchange.getResponseHeaders().add("Retry-After", "0");
    exchange.getResponseHeaders().add("Location", url() + "/elsewhere");
    exchange.sendResponseHeaders(answer.status(), 0);
    exchange.getResponseBody().write(answer.body().getBytes(UTF_8));
    exchange.close();
  }
}
