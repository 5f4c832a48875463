package pass.controller.alerts;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;

/** Addresses as keys that sort by family and then by value, so that a prefix is a range. */
final class Addresses {
  private static final Pattern V6 = Pattern.compile("[0-9a-fA-F]{0,4}:[0-9a-fA-F:.]{1,44}");
  private static final Pattern LENGTH = Pattern.compile("[0-9]{1,3}");

  @SuppressWarnings("ArrayRecordComponent")
  record Range(byte[] first, byte[] last) {}

  private Addresses() {}

  /** Null unless the text is an address. It is never looked up as a name. */
  static byte[] key(String text) {
    return text == null ? null : text.indexOf(':') < 0 ? v4(text) : v6(text);
  }

  /** Of an address or a prefix, whose host bits do not matter. */
  static Optional<Range> range(String text) {
    String[] parts = text.split("/", 2);
    byte[] first = key(parts[0]);
    if (first == null || (parts.length == 2 && !LENGTH.matcher(parts[1]).matches())) {
      return Optional.empty();
    }
    int bits = (first.length - 1) * 8;
    int length = parts.length == 2 ? Integer.parseInt(parts[1]) : bits;
    byte[] last = first.clone();
    for (int bit = length; bit < bits; bit++) {
      first[1 + bit / 8] &= (byte) ~(0x80 >> (bit % 8));
      last[1 + bit / 8] |= (byte) (0x80 >> (bit % 8));
    }
    return length > bits ? Optional.empty() : Optional.of(new Range(first, last));
  }

  private static byte[] v4(String text) {
    byte[] key = {4, 0, 0, 0, 0};
    int at = 0;
    for (int part = 1; part <= 4; part++) {
      int start = at;
      int value = 0;
      for (; at < text.length() && at < start + 3 && isDigit(text.charAt(at)); at++) {
        value = value * 10 + text.charAt(at) - '0';
      }
      boolean isEnded = part == 4 ? at == text.length() : text.startsWith(".", at);
      if (at == start || value > 255 || !isEnded) {
        return null;
      }
      key[part] = (byte) value;
      at++;
    }
    return key;
  }

  @SuppressWarnings("AddressSelection") // A literal is one address.
  private static byte[] v6(String text) {
    if (!V6.matcher(text).matches()) {
      return null;
    }
    try {
      byte[] address = InetAddress.getByName("[" + text + "]").getAddress();
      byte[] key = new byte[17];
      key[0] = 6;
      // Java turns ::ffff:a.b.c.d into four bytes.
      Arrays.fill(key, 11, 13, (byte) 0xff);
      System.arraycopy(address, 0, key, key.length - address.length, address.length);
      return key;
    } catch (UnknownHostException e) {
      return null;
    }
  }

  private static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }
}
