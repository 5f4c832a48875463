package pass.controller.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A client. A path is under /api/v1 unless it starts with "//". Bodies are YAML, or JSON. */
public record Api(String url, @Nullable String token, Map<String, String> headers) {
  public static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public Api with(String header, String value) {
    Map<String, String> more = new HashMap<>(headers);
    more.put(header, value);
    return new Api(url, token, more);
  }

  public Reply get(String path) {
    return send("GET", path, new byte[0]);
  }

  public Reply delete(String path) {
    return send("DELETE", path, new byte[0]);
  }

  public Reply post(String path, String body) {
    return send("POST", path, body.getBytes(UTF_8));
  }

  public Reply put(String path, String body) {
    return send("PUT", path, body.getBytes(UTF_8));
  }

  public Reply patch(String path, String body) {
    return send("PATCH", path, body.getBytes(UTF_8));
  }

  public HttpRequest.Builder request(String path) {
    String full = path.startsWith("//") ? path.substring(1) : "/api/v1" + path;
    var request = HttpRequest.newBuilder(URI.create(url + full)).timeout(Duration.ofMinutes(2));
    headers.forEach(request::header);
    return token == null ? request : request.header("Authorization", "Bearer " + token);
  }

  public Reply send(String method, String path, byte[] body) {
    var request = request(path).method(method, HttpRequest.BodyPublishers.ofByteArray(body));
    try {
      var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
      return new Reply(response.statusCode(), response.headers(), response.body());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
