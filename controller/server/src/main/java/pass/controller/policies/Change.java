package pass.controller.policies;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import tools.jackson.databind.JsonNode;

/** One request's change to a space. It may be tried more than once, each time on fresh holdings. */
public final class Change {
  /** A tenant as of a revision, whose own rules load under these variables of the operator. */
  record Vetted(long tenant, long revision, JsonNode variables) {}

  /** What earlier tries have found out. */
  final Set<Vetted> vetted = new HashSet<>();

  final String action;
  final String object;
  final UnaryOperator<Holdings> edit;

  Function<String, @Nullable String> locate = pointer -> null;
  List<String> listed = List.of();
  Consumer<RuleCatalogue.Bindings> check = bindings -> {};
  @Nullable Runnable alsoStore;
  boolean changesTerms;

  /** The action and the object are for the audit log. The edit checks preconditions too. */
  public Change(String action, String object, UnaryOperator<Holdings> edit) {
    this.action = action;
    this.object = object;
    this.edit = edit;
  }

  /** The request's body is the tenant's terms. */
  public Change ofTerms() {
    changesTerms = true;
    locate = pointer -> pointer.startsWith("/scope") ? pointer : null;
    return this;
  }

  /** The request's body is what this points to in the config. */
  Change at(String base) {
    locate = pointer -> under(base, pointer);
    return this;
  }

  /** The request's body is a config with these policies. */
  Change listing(Collection<String> names) {
    listed = List.copyOf(names);
    locate =
        pointer -> {
          for (int i = 0; i < listed.size(); i++) {
            String rest = under(Json.pointer("/policies", listed.get(i)), pointer);
            if (rest != null) {
              return "/policies/" + i + rest;
            }
          }
          return pointer.startsWith("/policies/") || pointer.startsWith("/scope") ? null : pointer;
        };
    return this;
  }

  /** Points each notice into the request or, if its cause is elsewhere, says where that is. */
  List<Notice> locate(List<Notice> notices) {
    List<Notice> located = new ArrayList<>();
    for (Notice notice : notices) {
      String pointer = notice.pointer() == null ? null : locate.apply(notice.pointer());
      located.add(
          pointer == null ? Notice.of(notice.toString()) : new Notice(pointer, notice.detail()));
    }
    return located;
  }

  static @Nullable String under(String base, String pointer) {
    return (pointer + "/").startsWith(base + "/") ? pointer.substring(base.length()) : null;
  }
}
