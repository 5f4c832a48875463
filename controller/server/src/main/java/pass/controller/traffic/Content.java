package pass.controller.traffic;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.zip.GZIPOutputStream;

/** Harmless payloads that look like the web's. */
final class Content {
  /** A response's body. {@code next} gives so many more of its bytes. */
  record Page(int size, boolean isCompressed, IntFunction<ByteBuffer> next) {}

  private static final int POOL_BYTES = 2 << 20;
  private static final int COMPRESSED_PAGES = 32;
  private static final int PLAIN_BYTES_OF_COMPRESSED = 30_000;

  private static final List<String> WORDS =
      List.of(
          """
          about account active archive article author basket border button cache calendar change \
          chart column comment contact content country create customer data default detail dialog \
          document element event feature field filter footer form gallery group header height \
          image index input item label layout length library link list login margin media menu \
          message model news number option order page panel player price product profile query \
          record region report result review search section service session setting share size \
          source status store style support table target theme title update user value version \
          video view widget width window the of and to in for with on"""
              .split(" ", -1));

  /** Each @ becomes a word, and each # a number. */
  private static final List<String> LINES =
      List.of(
          "<div class=\"@-@\" id=\"@#\"><span>@ @ @ @ @</span></div>\n",
          "<li><a href=\"/@/@.html?@=#\" title=\"@ @\">@ @ @</a></li>\n",
          "<p>@ @ @ @ @ @, @ @ @ @. @ @ @ @ @ @ @ @ @.</p>\n",
          "<img src=\"https://static.example.com/@/#.jpg\" alt=\"@ @ @\" width=\"#\">\n",
          "<script>function @_@(e){var t=document.getElementById('@');return t&&e>#}</script>\n",
          "<style>.@ .@:hover{margin:#px auto;display:block}</style>\n",
          "{\"@\":#,\"@\":\"@ @ @ @\",\"@\":[true,null]}\n");

  private static final String REQUEST =
      """
      GET /@/@/@.html?@=# HTTP/1.1\r
      Host: @.example.com\r
      User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\r
      Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r
      Accept-Language: en-US,en;q=0.5\r
      Accept-Encoding: gzip, deflate\r
      Referer: http://www.example.com/@/@.html\r
      Cookie: @=##\r
      Connection: keep-alive\r
      \r
      """;

  private static final String RESPONSE =
      """
      HTTP/1.1 200 OK\r
      Server: nginx\r
      Date: Sun, 15 Jun 2025 15:06:40 GMT\r
      Content-Type: text/html; charset=utf-8\r
      ETag: "#-#"\r
      Cache-Control: max-age=#\r
      Content-Length:\s""";

  private final SplittableRandom random;
  private final List<byte[]> compressed = new ArrayList<>();
  private final byte[] text;
  private final byte[] noise = new byte[POOL_BYTES];

  Content(SplittableRandom random) {
    this.random = random;
    StringBuilder lines = new StringBuilder();
    while (lines.length() < POOL_BYTES) {
      lines.append(fill(LINES.get(random.nextInt(LINES.size()))));
    }
    text = lines.toString().getBytes(US_ASCII);
    random.nextBytes(noise);
  }

  ByteBuffer request() {
    return bytes(fill(REQUEST));
  }

  ByteBuffer responseHead(Page page) {
    String encoding = page.isCompressed ? "\r\nContent-Encoding: gzip" : "";
    return bytes(fill(RESPONSE) + page.size + encoding + "\r\n\r\n");
  }

  Page page(int size) {
    return new Page(size, false, this::text);
  }

  /** Compressing takes longer than inspecting, so pages come again. */
  Page compressedPage() {
    if (compressed.size() < COMPRESSED_PAGES) {
      compressed.add(gzip(text(PLAIN_BYTES_OF_COMPRESSED)));
    }
    ByteBuffer rest = ByteBuffer.wrap(compressed.get(random.nextInt(compressed.size())));
    return new Page(
        rest.remaining(),
        true,
        size -> rest.position(rest.position() + size).slice(rest.position() - size, size));
  }

  private static byte[] gzip(ByteBuffer plain) {
    var packed = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(packed)) {
      Channels.newChannel(out).write(plain);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return packed.toByteArray();
  }

  private ByteBuffer text(int size) {
    return ByteBuffer.wrap(text, random.nextInt(POOL_BYTES - size), size);
  }

  ByteBuffer noise(int size) {
    return ByteBuffer.wrap(noise, random.nextInt(POOL_BYTES - size), size);
  }

  /** A DNS query for an address. */
  ByteBuffer query() {
    ByteBuffer query = ByteBuffer.allocate(128).putShort((short) random.nextInt());
    query.putShort((short) 0x0100).putShort((short) 1).putShort((short) 0).putInt(0);
    for (String label : List.of(fill("@#"), fill("@"), "example", "com", "")) {
      query.put((byte) label.length()).put(bytes(label));
    }
    return query.putInt(0x00010001).flip();
  }

  private String fill(String template) {
    StringBuilder filled = new StringBuilder();
    for (int i = 0; i < template.length(); i++) {
      switch (template.charAt(i)) {
        case '@' -> filled.append(WORDS.get(random.nextInt(WORDS.size())));
        case '#' -> filled.append(random.nextInt(2000));
        default -> filled.append(template.charAt(i));
      }
    }
    return filled.toString();
  }

  private static ByteBuffer bytes(String ascii) {
    return ByteBuffer.wrap(ascii.getBytes(US_ASCII));
  }
}
