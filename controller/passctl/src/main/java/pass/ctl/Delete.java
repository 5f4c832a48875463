package pass.ctl;

import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

@Command(
    name = "delete",
    description = "Remove an object. A tenant takes all that is its own along.")
final class Delete extends Action implements Runnable {
  @Parameters(
      index = "0",
      paramLabel = "KIND",
      completionCandidates = Kind.Names.class,
      description =
          "tenant, policy, variable, override, block, rules, rule-set, dataset, device or token")
  private Kind kind;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "NAME",
      description = "Its name, id or sid.")
  private String name;

  @Mixin private Writing writing;

  @Override
  public void run() {
    Request request =
        switch (kind) {
          case RULES -> new Request("DELETE", kind.path(session(), name));
          case TENANTS, POLICIES, OVERRIDES, BLOCKS, RULE_SETS, DATASETS ->
              new Request("DELETE", named());
          case DEVICES, TOKENS -> {
            if (writing.isDryRun) {
              throw Failure.usage("there is no dry run for " + kind.plural());
            }
            writing.waits = false;
            yield new Request("DELETE", named());
          }
          case VARIABLES -> withoutVariable();
          default -> throw Failure.usage(kind.plural() + " cannot be deleted");
        };
    write("deleted " + kind.singular + (name == null ? "" : " " + name), request, writing);
  }

  private String named() {
    if (name == null) {
      throw Failure.usage("name the " + kind.singular);
    }
    return kind.path(session(), name);
  }

  private Request withoutVariable() {
    String path = kind.path(session(), null);
    Api.Reply seen = api().get(path);
    if (name == null || !seen.json().has(name)) {
      throw new Failure(Exit.NOT_FOUND, "name a variable that passctl get variables lists");
    }
    return new Request("PUT", path)
        .over(Optional.of(seen))
        .json(((ObjectNode) seen.json()).putNull(name));
  }
}
