package pass.controller.whatif;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.apache.tomcat.util.http.fileupload.FileItemIterator;
import org.apache.tomcat.util.http.fileupload.FileItemStream;
import org.apache.tomcat.util.http.fileupload.FileUpload;
import org.apache.tomcat.util.http.fileupload.FileUploadException;
import org.apache.tomcat.util.http.fileupload.MultipartStream;
import org.apache.tomcat.util.http.fileupload.servlet.ServletRequestContext;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import pass.controller.policies.Config;
import pass.controller.web.Bodies;
import pass.controller.web.Hashes;
import pass.controller.web.Problem;
import pass.controller.web.Rationed;

/**
 * The form of a what-if. It is read as a stream, since Spring's own reading would store the parts
 * before anyone had asked whose they are, and in files that a kill leaves behind.
 */
final class Upload implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int MOST_DRAFT_MIB = 2;
  private static final int MOST_RULES_MIB = 8;
  // For the other two parts, and what lies between the parts.
  private static final int ROOM_BESIDE_CAPTURE_MIB = 11;

  @Nullable Config draft;
  byte @Nullable [] rules;

  private final FileChannel capture;
  private final int mostCaptureMib;

  /** The capture's file loses its name as it is opened, so it ends with this process. */
  Upload(Path folder, int mostCaptureMib) throws IOException {
    Path path = folder.resolve("capture-" + Hashes.randomHex(8));
    capture = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
    this.mostCaptureMib = mostCaptureMib;
  }

  void read(HttpServletRequest request) throws IOException {
    long most = (long) (mostCaptureMib + ROOM_BESIDE_CAPTURE_MIB) << 20;
    if (request.getContentLengthLong() > most) {
      throw tooLarge("capture", mostCaptureMib);
    }
    var body =
        new Rationed(request.getInputStream(), most, PATIENCE, tooLarge("capture", mostCaptureMib));
    var context =
        new ServletRequestContext(request) {
          @Override
          public InputStream getInputStream() {
            return body;
          }
        };
    Set<String> seen = new HashSet<>();
    try {
      for (FileItemIterator parts = new FileUpload().getItemIterator(context); parts.hasNext(); ) {
        FileItemStream part = parts.next();
        if (!seen.add(part.getFieldName())) {
          throw Problem.badRequest("the form has \"%s\" twice".formatted(part.getFieldName()));
        }
        take(part);
      }
    } catch (FileUploadException | MultipartStream.MalformedStreamException e) {
      throw Problem.badRequest("the body is not a whole form of the type multipart/form-data");
    }
    if (!seen.contains("capture") || seen.size() < 2) {
      throw Problem.badRequest(
          "the form needs a \"capture\", and a \"draft\" or \"rules\" or both");
    }
  }

  long captureSize() throws IOException {
    return capture.size();
  }

  void copyCaptureTo(OutputStream out) throws IOException {
    Channels.newInputStream(capture.position(0)).transferTo(out);
  }

  @Override
  public void close() throws IOException {
    capture.close();
  }

  private void take(FileItemStream part) throws IOException {
    switch (part.getFieldName()) {
      case "capture" -> copy(part, mostCaptureMib, Channels.newOutputStream(capture));
      case "draft" -> draft = readDraft(part);
      case "rules" -> {
        var text = new ByteArrayOutputStream();
        copy(part, MOST_RULES_MIB, text);
        rules = text.toByteArray();
      }
      default ->
          throw Problem.badRequest(
              "unknown part \"%s\" (expected capture, draft or rules)"
                  .formatted(part.getFieldName()));
    }
  }

  private static Config readDraft(FileItemStream part) throws IOException {
    var text = new ByteArrayOutputStream();
    copy(part, MOST_DRAFT_MIB, text);
    if (text.size() == 0) {
      throw Problem.badRequest("draft: it is empty");
    }
    boolean isJson = String.valueOf(part.getContentType()).contains("json");
    try {
      return Bodies.document(text.toByteArray(), isJson, Config.class);
    } catch (Problem problem) {
      boolean isUnreadable = problem.status() == HttpStatus.BAD_REQUEST;
      throw isUnreadable ? Problem.badRequest("draft: " + problem.getMessage()) : problem;
    }
  }

  private static void copy(FileItemStream part, int mostMib, OutputStream out) throws IOException {
    Problem refusal = tooLarge(part.getFieldName(), mostMib);
    new Rationed(part.openStream(), (long) mostMib << 20, PATIENCE, refusal).transferTo(out);
  }

  private static Problem tooLarge(String part, int mostMib) {
    return new Problem(
        HttpStatus.CONTENT_TOO_LARGE,
        "%s: this is over the limit of %d MiB".formatted(part, mostMib));
  }
}
