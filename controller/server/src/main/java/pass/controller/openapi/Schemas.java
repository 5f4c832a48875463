package pass.controller.openapi;

import com.fasterxml.jackson.databind.JavaType;
import io.swagger.v3.core.converter.AnnotatedType;
import io.swagger.v3.core.converter.ModelConverter;
import io.swagger.v3.core.converter.ModelConverterContext;
import io.swagger.v3.core.util.Json31;
import io.swagger.v3.oas.models.media.JsonSchema;
import io.swagger.v3.oas.models.media.Schema;
import java.util.Iterator;
import org.springframework.stereotype.Component;
import pass.controller.web.Described;
import pass.controller.web.Written;
import tools.jackson.databind.JsonNode;

/** Describes the types whose JSON does not follow from their fields. */
@Component
final class Schemas implements ModelConverter {
  @Override
  public Schema<?> resolve(
      AnnotatedType annotated, ModelConverterContext context, Iterator<ModelConverter> others) {
    JavaType type = Json31.mapper().constructType(annotated.getType());
    Described described = type.getRawClass().getAnnotation(Described.class);
    if (described != null) {
      return named(described.value());
    }
    if (JsonNode.class.isAssignableFrom(type.getRawClass())) {
      return new JsonSchema().description("Any JSON.");
    }
    if (type.hasRawClass(Written.class)) {
      JavaType object = type.containedTypeOrUnknown(0);
      return object.hasRawClass(Void.class) || object.isJavaLangObject()
          ? named("Outcome")
          : new JsonSchema()
              .addAllOfItem(context.resolve(new AnnotatedType(object).resolveAsRef(true)))
              .addAllOfItem(named("Outcome"));
    }
    return others.hasNext() ? others.next().resolve(annotated, context, others) : null;
  }

  static Schema<?> named(String name) {
    return new JsonSchema().$ref("#/components/schemas/" + name);
  }
}
