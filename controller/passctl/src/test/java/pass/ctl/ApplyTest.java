package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ApplyTest extends Rig {
  private static final String CONFIG = "/tenants/acme/config";
  private static final String WEB = "policies:\n  - name: web\n    chain: [sfw]\n";
  private static final String WHOLE =
      """
      x-chain: &chain {chain: [ids]}
      default: deny
      tenants:
        - name: acme
          scope: 10.1.0.0/24
          quota: 500
          policies: [{name: web, <<: *chain}]
      """;

  private void givenTenant() {
    asTenant();
    on(
        "GET " + CONFIG,
        200,
        "{'policies': [{'name': 'web', 'chain': ['ids']}], 'default': 'deny'}");
  }

  private void givenOperator() {
    asOperator();
    on("GET /operator/config", 200, "{'policies': [], 'default': 'allow'}");
    on("PUT /operator/config?dryRun=true", 200, "{}");
  }

  @Test
  void itReplacesOnlyWhatItHasSeenAndShowsWarnings() {
    givenTenant();
    on(
        "PUT " + CONFIG + "?wait=120",
        200,
        "{'revision': 7, 'warnings': [{'pointer': '/policies/0', 'detail': 'shadowed'}]}");
    assertThat(run("apply -f - --wait", WEB))
        .isEqualTo(
            new Run(
                0,
                "config of acme: policies/web (revision 7)\n",
                "warning: (standard input):2:5: /policies/0: shadowed\n"));
    assertThat(writes().get(0).headers().getFirst("If-Match")).isEqualTo("\"seen\"");
  }

  @Test
  void aDocumentFromGetIsStaleOnceAnotherHasWritten() {
    givenTenant();
    on("PUT " + CONFIG, 412, "{}");
    String saved = run("get config").out();
    assertThat(run("diff -f -", saved)).isEqualTo(new Run(0, "", ""));
    Run run = run("apply -f -", saved.replace("seen", "older").replace("ids", "sfw"));
    assertThat(run.status()).isEqualTo(6);
    assertThat(writes().get(0).headers().getFirst("If-Match")).isEqualTo("\"older\"");
  }

  @Test
  void diffShowsTheLinesThatChangeAndWritesNothing() {
    givenTenant();
    assertThat(run("diff -f -", WEB))
        .isEqualTo(
            new Run(
                1,
                "=== config of acme\n@@ policies/web\n  name: web\n- chain: [ids]\n+ chain: [sfw]\n",
                ""));
    assertThat(run("apply -f -", "{\n\t\"default\": \"deny\"\n}").out())
        .isEqualTo("nothing to change\n");
    assertThat(writes()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aFileMeansTheSameHoweverItWasSaved(String charset) throws IOException {
    givenTenant();
    // In UTF-16, each of these letters has the byte of a tab.
    String json = "\uFEFF{\r\n\t\"policies\": [{\"name\": \"वेब\", \"chain\": []}]}";
    assertThat(run("diff -f -", json.getBytes(charset)).out()).contains("name: वेब");
  }

  @Test
  void anotherEncodingIsNamed() throws IOException {
    for (String charset : List.of("ISO-8859-1", "UTF-16LE", "UTF-32")) {
      assertThat(run("apply -f -", "# café\na: 1".getBytes(charset)).err()).contains("not UTF-8");
    }
  }

  @Test
  void aWholeDocumentIsCheckedAndThenWrittenInParts() {
    givenOperator();
    on("POST /tenants?dryRun=true", 201, "{}");
    on("PUT /operator/config", 200, "{}");
    on("POST /tenants", 201, "{}");
    on("PUT " + CONFIG, 422, "{'errors': [{'pointer': '/policies/0/chain/0', 'detail': 'no'}]}");
    Run run = run("apply -f -", WHOLE);
    assertThat(writes().stream().skip(2).map(Seen::body))
        .containsExactly(
            "{'default':'deny'}",
            "{'name':'acme','scope':'10.1.0.0/24','quota':{'entries':500}}",
            "{'policies':[{'name':'web','chain':['ids']}]}");
    assertThat(run.status()).isEqualTo(3);
    assertThat(run.err())
        .isEqualTo("error: (standard input):7:16: /tenants/0/policies/0/chain/0: no\n");
  }

  @Test
  void anErrorInALaterPartStopsTheFirst() {
    givenOperator();
    on("POST /tenants?dryRun=true", 422, "{'errors': [{'pointer': '/scope', 'detail': 'taken'}]}");
    assertThat(run("apply -f -", WHOLE).err()).contains(":5:5: /tenants/0/scope: taken");
    assertThat(writes()).allMatch(write -> write.line().endsWith("dryRun=true"));
  }

  @Test
  void aDeviceThatIsAwayDoesNotLeaveHalfADocument() {
    givenOperator();
    on("POST /tenants?dryRun=true", 201, "{}");
    on("PUT /operator/config?wait=120", 504, "{'accepted': true, 'detail': 'not live'}");
    on("POST /tenants", 201, "{}");
    on("PUT " + CONFIG, 200, "{}");
    assertThat(run("apply --wait -f -", WHOLE).status()).isEqualTo(7);
    assertThat(writes()).last().extracting(Seen::line).isEqualTo("PUT " + CONFIG);
  }

  @Test
  void aBadFileIsRefusedWithItsPlace() {
    assertThat(run("apply -f -", "a: 1\na: 2").err()).contains(":2:1: /a: this key is there twice");
    assertThat(run("apply -f -", "a: [").err()).contains("(standard input):1:5: ");
    assertThat(run("apply -f -", "a: &a [*a]").err()).contains("32 levels");
    assertThat(run("apply -f -", "a: !m%b").err()).contains("(standard input):1:8: ");
    assertThat(run("apply -f -", "a:\u00a01\nb: 2").err()).contains("no-break space");
    assertThat(run("apply -f -", "// ours\n{\n\"a\": 1}").err()).contains("starts with #");
    assertThat(run("diff -f " + folder.resolve("none")).status()).isEqualTo(2);
    assertThat(seen).isEmpty();
  }

  @Test
  void whatIsPrintedReadsBackTheSame() {
    List<String> pieces =
        List.of(
            "0", "10", "true", "null", "~", ": ", "#", "!", "\n", "\t", "é", "\033", "\u202e", "*",
            "'", ".5");
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      String text =
          random.ints(random.nextInt(4), 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      JsonNode value = Json.of("a", List.of(text, i), "b", Json.of("c", text));
      String yaml =
          Json.yamlLines(value).stream().map(Terminal::harmless).collect(joining("\n", "", "\n"));
      var terminal =
          new Terminal(new ByteArrayInputStream(yaml.getBytes(UTF_8)), null, null, Map.of());
      assertThat(new Document(terminal, "-").root.toString()).as(yaml).isEqualTo(value.toString());
    }
  }
}
