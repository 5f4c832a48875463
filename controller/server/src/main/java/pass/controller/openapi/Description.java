package pass.controller.openapi;

import io.swagger.v3.core.util.Yaml31;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.info.Info;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.security.SecurityRequirement;
import io.swagger.v3.oas.models.security.SecurityScheme;
import io.swagger.v3.oas.models.servers.Server;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;

/** Completes the OpenAPI document, which is built when it is first asked for. */
@Component
final class Description implements OpenApiCustomizer {
  @Override
  public void customise(OpenAPI api) {
    api.info(
        new Info()
            .title("PASS")
            .version("1")
            .description("Policies, rules and alerts of an inline firewall and IDS/IPS."));
    api.servers(List.of(new Server().url("/")));
    api.security(List.of(new SecurityRequirement().addList("token")));
    api.getComponents()
        .addSecuritySchemes(
            "token",
            new SecurityScheme()
                .type(SecurityScheme.Type.HTTP)
                .scheme("bearer")
                .description("An API token, or an OIDC access token."));
    addSchemas(api.getComponents());
    api.getPaths().forEach((path, item) -> item.readOperations().forEach(each -> name(path, each)));
  }

  // One method serves both spaces, and takes a Space in place of the tenant's name.
  private static void name(String path, Operation operation) {
    String id = operation.getOperationId().replaceFirst("_\\d+$", "");
    boolean isOfTenant = path.contains("{tenant}");
    String suffix = path.startsWith(Space.OPERATOR_PATH) ? "OfOperator" : "";
    operation.setOperationId(id + (path.startsWith(Space.TENANT_PATH + "/") ? "OfTenant" : suffix));
    if (isOfTenant) {
      var parameters =
          new ArrayList<>(Objects.requireNonNullElse(operation.getParameters(), List.of()));
      parameters.removeIf(
          parameter -> "path".equals(parameter.getIn()) && parameter.getName().equals("tenant"));
      parameters.add(
          0, Operations.parameter("path", "tenant", "string", "Its name.").required(true));
      operation.setParameters(parameters);
    }
  }

  private static void addSchemas(Components components) {
    try (InputStream in = Description.class.getResourceAsStream("/openapi/schemas.yaml")) {
      for (var each : Yaml31.mapper().readTree(in).properties()) {
        components.addSchemas(
            each.getKey(), Yaml31.mapper().treeToValue(each.getValue(), Schema.class));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
