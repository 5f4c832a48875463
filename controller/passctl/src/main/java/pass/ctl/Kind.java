package pass.ctl;

import java.util.Arrays;
import java.util.Iterator;
import java.util.Locale;
import picocli.CommandLine.TypeConversionException;

/** The kinds of object that get and delete know. A new kind is a new line. */
enum Kind {
  TENANTS("tenant", "name scope weight devices quota description"),
  POLICIES("policy", "name priority match chain"),
  CONFIG("config", null),
  VARIABLES("variable", "name value"),
  OVERRIDES("override", "sid disabled action suppress threshold"),
  BLOCKS("block", "id address expires reason"),
  RULES("rules", null),
  RULE_SETS("rule-set", "name loaded rejected updated feed=feed/url error=feed/error"),
  DATASETS("dataset", "name type values bytes updated"),
  CATEGORIES("category", "name rules"),
  RESULTS("result", "file line sid status category msg detail"),
  DEVICES("device", "name state connected desired applied agent seen=lastSeen errors"),
  TOKENS("token", "id name role tenant created expires"),
  REVISIONS("revision", "revision time actor action"),
  AUDIT("audit", "time tenant actor action object revision"),
  COUNTERS("counter", "of name packets bytes others"),
  STATUS("status", "device connected desired applied errors warnings"),
  ME("me", null);

  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Arrays.stream(values()).map(Kind::plural).iterator();
    }
  }

  final String singular;
  final String columns;

  Kind(String singular, String columns) {
    this.singular = singular;
    this.columns = columns;
  }

  static Kind named(String word) {
    for (Kind kind : values()) {
      if (word.equals(kind.singular) || word.equals(kind.plural())) {
        return kind;
      }
    }
    throw new TypeConversionException("expected one of " + String.join(", ", new Names()));
  }

  String plural() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** {@code name} is null for all of the kind. Categories and results take that of a rule set. */
  String path(Session session, String name) {
    String one = name == null ? "" : Request.segment(name);
    return switch (this) {
      case TENANTS, DEVICES, RULE_SETS, ME -> "/" + plural() + one;
      case TOKENS -> session.tokens() + one;
      case RULES -> session.tenantSpace() + "/rules" + one;
      case RESULTS -> name == null ? RULES.path(session, "results") : "/rule-sets" + one + "/rules";
      case CATEGORIES -> {
        if (name == null) {
          throw Failure.usage("name the rule set");
        }
        yield "/rule-sets" + one + "/categories";
      }
      default -> session.space() + "/" + plural() + one;
    };
  }
}
