package pass.controller.openapi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pass.controller.support.Api;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;
import tools.jackson.databind.JsonNode;

class DescriptionTest {
  private final Api anyone = TestController.shared(Vendor.SQLITE).api(null);
  private final JsonNode api = anyone.get("//v3/api-docs").expect(200).json();

  @Test
  void everyOperationIsWhole() throws IOException {
    Files.writeString(Path.of("target/openapi.json"), api.toPrettyString());
    assertThat(api.findValuesAsString("operationId"))
        .hasSizeGreaterThan(50)
        .doesNotHaveDuplicates();
    for (String reference : api.findValuesAsString("$ref")) {
      assertThat(api.at(reference.substring(1)).isObject()).as(reference).isTrue();
    }
    for (Map.Entry<String, JsonNode> path : api.get("paths").properties()) {
      List<String> variables =
          Pattern.compile("\\{(\\w+)}")
              .matcher(path.getKey())
              .results()
              .map(match -> match.group(1))
              .toList();
      for (JsonNode operation : path.getValue()) {
        assertThat(
                operation
                    .path("parameters")
                    .valueStream()
                    .filter(each -> each.get("in").asString().equals("path")))
            .as(path.getKey())
            .extracting(each -> each.get("name").asString())
            .containsExactlyInAnyOrderElementsOf(variables);
        assertThat(operation.has("summary")).as(path.getKey()).isTrue();
        assertThat(operation.at("/responses/default/content").has("application/problem+json"))
            .isTrue();
      }
    }
  }

  @Test
  void aWriteShowsItsBodyItsOptionsAndItsReply() {
    JsonNode post = api.get("paths").get("/api/v1/tenants/{tenant}/policies").get("post");

    assertThat(post.get("parameters").findValuesAsString("name"))
        .containsExactly("tenant", "dryRun", "wait", "If-Match", "If-None-Match");
    assertThat(post.get("requestBody").findValuesAsString("$ref"))
        .containsOnly("#/components/schemas/Policy");
    assertThat(post.at("/responses/201").toString()).contains("Policy");
    assertThat(api.at("/components/schemas/Policy/properties/priority/type").asString())
        .isEqualTo("integer");
    assertThat(api.at("/components/securitySchemes/token/scheme").asString()).isEqualTo("bearer");
  }

  @ParameterizedTest
  @CsvSource({
    "/tenants/{tenant}/rules, text/plain",
    "/operator/datasets/{name}/content, text/plain",
    "/rule-sets/{name}/content, application/gzip",
    "/operator/alerts/export, application/x-ndjson text/csv",
    "/tenants/{tenant}/alerts/stream, text/event-stream"
  })
  void aDownloadShowsItsMediaTypes(String path, String types) {
    assertThat(
            api.get("paths").get("/api/v1" + path).at("/get/responses/200/content").propertyNames())
        .containsExactlyInAnyOrder(types.split(" "));
  }

  @Test
  void optionsNamesTheMethodsOfARouteWhateverItsQuery() {
    Api operator = TestController.shared(Vendor.SQLITE).operator();
    var reply = operator.send("OPTIONS", "/operator/audit?limit=5", new byte[0]).expect(200);
    assertThat(reply.headers().firstValue("Allow").orElseThrow().split(", ?"))
        .containsExactlyInAnyOrder("GET", "HEAD", "OPTIONS");
  }

  @Test
  void thePageNeedsNoToken() {
    anyone.get("//").expect(302);
    assertThat(anyone.get("//docs").headers().firstValue("Location").orElseThrow())
        .endsWith("/swagger-ui/index.html");
    anyone.get("//swagger-ui/index.html").expect(200);
    assertThat(anyone.get("//swagger-ui/swagger-initializer.js").expect(200).text())
        .contains("/v3/api-docs");
  }
}
