package pass.controller.openapi;

import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.JsonSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.parameters.Parameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import java.math.BigDecimal;
import java.util.Set;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springdoc.core.utils.SpringDocUtils;
import org.springframework.core.MethodParameter;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.method.HandlerMethod;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.web.Download;
import pass.controller.web.Paging;
import pass.controller.web.WriteOptions;

/** Adds to each route what it gets from its arguments' types. */
@Component
final class Operations implements OperationCustomizer {
  Operations() {
    SpringDocUtils.getConfig()
        .addRequestWrapperToIgnore(Caller.class, Space.class, WriteOptions.class, Paging.class);
  }

  @Override
  public Operation customize(Operation operation, HandlerMethod route) {
    for (MethodParameter argument : route.getMethodParameters()) {
      if (argument.getParameterType() == Paging.class) {
        String limit = "At most this many items (%d).".formatted(Paging.USUAL_LIMIT);
        addNumber(operation, "limit", 1, Paging.MOST_LIMIT, limit);
        add(operation, "query", "after", "string", "The `next` of the page before.");
      } else if (argument.getParameterType() == WriteOptions.class) {
        add(operation, "query", "dryRun", "boolean", "Check it, and change nothing.");
        String wait = "Reply once it is live, or after these seconds.";
        addNumber(operation, "wait", 0, WriteOptions.MOST_WAIT, wait);
        add(operation, "header", "If-Match", "string", "The ETag that the object must still have.");
        add(operation, "header", "If-None-Match", "string", "`*` if the object must be new.");
      } else if (argument.hasParameterAnnotation(RequestBody.class)
          && operation.getRequestBody() != null) {
        Content content = operation.getRequestBody().getContent();
        content.addMediaType("application/yaml", content.values().iterator().next());
      }
    }
    operation.getResponses().values().stream()
        .map(ApiResponse::getContent)
        .filter(content -> content != null && content.containsKey("*/*"))
        .forEach(content -> content.put("application/json", content.remove("*/*")));
    ApiResponse usual = operation.getResponses().get("200");
    Download download = route.getMethodAnnotation(Download.class);
    if (download != null) {
      usual.content(new Content());
      for (String type : download.value()) {
        usual.getContent().addMediaType(type, new MediaType());
      }
    }
    if (usual != null && route.hasMethodAnnotation(PutMapping.class)) {
      operation
          .getResponses()
          .putIfAbsent("2XX", new ApiResponse().description("Created").content(usual.getContent()));
    }
    MediaType problem = new MediaType().schema(Schemas.named("Problem"));
    operation
        .getResponses()
        .addApiResponse(
            "default",
            new ApiResponse()
                .description("A problem")
                .content(new Content().addMediaType("application/problem+json", problem)));
    return operation;
  }

  static Parameter parameter(String in, String name, String type, String description) {
    return new Parameter()
        .in(in)
        .name(name)
        .description(description)
        .schema(new JsonSchema().types(Set.of(type)));
  }

  private static void addNumber(
      Operation operation, String name, int least, int most, String description) {
    Parameter number = parameter("query", name, "integer", description);
    number.getSchema().minimum(BigDecimal.valueOf(least)).maximum(BigDecimal.valueOf(most));
    operation.addParametersItem(number);
  }

  private static void add(
      Operation operation, String in, String name, String type, String description) {
    operation.addParametersItem(parameter(in, name, type, description));
  }
}
