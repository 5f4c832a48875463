package pass.ctl;

import tools.jackson.databind.JsonNode;

/** A config that is only to be tried. What is said of it names places in its file. */
final class Draft {
  private final Document document;

  Draft(Terminal terminal, String file) {
    document = new Document(terminal, file);
    if (document.root.has("tenants")) {
      throw document.refusal("/tenants", "a draft is one tenant's config, or the operator's");
    }
  }

  JsonNode json() {
    return Plan.plain(document.root);
  }

  /** Sends a request that has this draft, and shows the reply's warnings. */
  JsonNode ask(Session session, Request request) {
    JsonNode reply;
    try {
      reply = session.api().send(request).json();
    } catch (Failure failure) {
      throw failure.reworded(this::placed);
    }
    reply.path("warnings").forEach(each -> session.terminal.note("warning: " + placed(each)));
    return reply;
  }

  private String placed(JsonNode notice) {
    String detail = notice.path("detail").asString("");
    return notice.hasNonNull("pointer")
        ? document.place(notice.get("pointer").asString()) + ": " + detail
        : detail;
  }
}
