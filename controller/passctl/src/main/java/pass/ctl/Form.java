package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.UUID;

/** A body of the type multipart/form-data. */
final class Form {
  private final String boundary = UUID.randomUUID().toString();
  private final ByteArrayOutputStream body = new ByteArrayOutputStream();

  void add(String name, String type, byte[] content) {
    write("--%s\r\nContent-Disposition: form-data; name=\"%s\"\r\n".formatted(boundary, name));
    write("Content-Type: " + type + "\r\n\r\n");
    body.writeBytes(content);
    write("\r\n");
  }

  /** Ends it. */
  Request into(Request request) {
    write("--" + boundary + "--\r\n");
    return request.body("multipart/form-data; boundary=" + boundary, body.toByteArray());
  }

  private void write(String text) {
    body.writeBytes(text.getBytes(UTF_8));
  }
}
