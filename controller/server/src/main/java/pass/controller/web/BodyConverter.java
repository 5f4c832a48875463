package pass.controller.web;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.HttpOutputMessage;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;

/** Reads every {@code RequestBody}, from JSON or YAML. */
final class BodyConverter implements HttpMessageConverter<Object> {
  @Override
  public boolean canRead(Class<?> type, @Nullable MediaType media) {
    return true;
  }

  @Override
  public Object read(Class<?> type, HttpInputMessage message) throws IOException {
    MediaType media = message.getHeaders().getContentType();
    long declared = message.getHeaders().getContentLength();
    byte[] bytes = Bodies.read(message.getBody(), declared, Bodies.MOST_BYTES);
    boolean isJson = media != null && media.getSubtype().endsWith("json");
    return Bodies.document(bytes, isJson, type);
  }

  @Override
  public boolean canWrite(Class<?> type, @Nullable MediaType media) {
    return false;
  }

  @Override
  public List<MediaType> getSupportedMediaTypes() {
    return List.of(MediaType.APPLICATION_JSON, MediaType.APPLICATION_YAML);
  }

  @Override
  public void write(Object value, @Nullable MediaType media, HttpOutputMessage message) {
    throw new UnsupportedOperationException();
  }
}
