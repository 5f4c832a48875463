package pass.controller.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import pass.controller.support.Api;
import pass.controller.web.Json;

/** A client of the stream. It reads only when asked to. */
final class Follower implements AutoCloseable {
  String lastId;
  int gaps;

  private final InputStream body;
  private final BufferedReader lines;

  Follower(Api api, String path) throws IOException, InterruptedException {
    var response = Api.HTTP.send(api.request(path).build(), BodyHandlers.ofInputStream());
    assertThat(response.statusCode()).isEqualTo(200);
    body = response.body();
    lines = new BufferedReader(new InputStreamReader(body, UTF_8));
    lastId = lines.readLine().substring("id: ".length());
  }

  /** The sids of so many alerts, or of fewer if the stream ends. */
  List<Long> take(int count) throws IOException {
    var sids = new ArrayList<Long>();
    String line;
    while (sids.size() < count && (line = lines.readLine()) != null) {
      if (line.startsWith("id: ")) {
        lastId = line.substring("id: ".length());
      } else if (line.equals("event: gap")) {
        gaps++;
        lines.readLine();
      } else if (line.startsWith("data: ")) {
        sids.add(Json.parse(line.substring("data: ".length())).at("/alert/signature_id").asLong());
      }
    }
    return sids;
  }

  @Override
  public void close() throws IOException {
    body.close();
  }
}
