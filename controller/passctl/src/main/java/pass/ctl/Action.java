package pass.ctl;

import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

/** What every command has at hand. */
abstract class Action {
  @Spec private CommandSpec spec;

  final Session session() {
    return ((Passctl) spec.root().userObject()).session;
  }

  final Terminal terminal() {
    return session().terminal;
  }

  final Api api() {
    return session().api();
  }

  /** Sends a change, and tells how it went. */
  final JsonNode write(String what, Request request, Writing writing) {
    JsonNode reply = api().send(writing.appliedTo(request)).json();
    reply.path("warnings").forEach(each -> terminal().note("warning: " + Failure.notice(each)));
    session().print(reply, () -> terminal().say(what + Writing.outcome(reply)));
    return reply;
  }

  /** The secret stands alone on standard output, for a script to take. */
  final void printSecret(JsonNode reply, String member, String advice) {
    session()
        .print(
            reply,
            () -> {
              terminal().say(reply.path(member).asString());
              terminal().note(advice);
            });
  }
}
