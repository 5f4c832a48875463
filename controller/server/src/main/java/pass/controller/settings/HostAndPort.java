package pass.controller.settings;

import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

final class HostAndPort implements ITypeConverter<InetSocketAddress> {
  private static final Pattern FORM = Pattern.compile("(\\[.+]|[^:]+):(\\d{1,5})");

  @Override
  public InetSocketAddress convert(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65535) {
      throw new TypeConversionException("expected HOST:PORT, as in 127.0.0.1:8080, found " + text);
    }
    var address = new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
    if (address.isUnresolved()) {
      throw new TypeConversionException("there is no host " + parts.group(1));
    }
    return address;
  }
}
