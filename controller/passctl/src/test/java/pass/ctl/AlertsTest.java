package pass.ctl;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AlertsTest extends Rig {
  private static final String STREAM = "GET /tenants/acme/alerts/stream";

  @Test
  void anAttackersTextCannotDriveTheTerminal() {
    String alert = "{'alert':{'signature':'a\\u001b[2J\\n\\u009b\\u202eb'}}";
    on("GET /tenants/acme/alerts?text=a%26b&limit=50", 200, "{'items': [" + alert + "]}");
    assertThat(run("alerts -t acme --text a&b").out())
        .endsWith("a\\u001b[2J\\u000a\\u009b\\u202eb\n");
    String json = run("alerts -t acme --text a&b -o json").out().strip();
    assertThat(json).matches("[ -~]+");
    assertThat(Json.MAPPER.readTree(json))
        .isEqualTo(Json.MAPPER.readTree(alert.replace('\'', '"')));
  }

  @Test
  void followingResumesFromTheLastWholeEvent() {
    on(STREAM, 200, "id: 4\n\nid: 5\ndata: {'id':5}\n\nid: 6\ndata: {'i");
    on(STREAM, 503, "{}");
    on(STREAM, 200, "event: gap\ndata: {}\n\nid: 6\ndata: {'id':6}\n\n");
    Run run = run("alerts -t acme --follow --limit 2 -o json");
    assertThat(run.out()).isEqualTo("{\"id\":5}\n{\"id\":6}\n");
    assertThat(run.err()).contains("trying again", "removed");
    assertThat(seen.get(2).headers().getFirst("Last-Event-ID")).isEqualTo("5");
  }

  @Test
  void followingEndsWhenTheTokenIsRevoked() {
    on(STREAM, 200, "id: 4\n\n");
    on(STREAM, 401, "{}");
    assertThat(run("alerts -t acme --follow").status()).isEqualTo(5);
  }
}
