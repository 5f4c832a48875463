package pass.controller.access;

import pass.controller.web.Problem;

/**
 * Who makes a request. A route gets it by naming this type.
 *
 * @param name as the audit log shows it
 * @param tenant the uid of the tenant that the caller is confined to, or 0
 */
public record Caller(String name, Role role, long tenant) {
  /** For what the controller does of its own accord. */
  public static final Caller SYSTEM = new Caller("controller", Role.OPERATOR, 0);

  public boolean seesEverything() {
    return tenant == 0;
  }

  public void requireOperator() {
    if (role != Role.OPERATOR) {
      throw Problem.forbidden("only an operator may do this");
    }
  }

  /** Another's tenant is refused just as one that does not exist. */
  public void requireRead(Space space) {
    if (!seesEverything() && space.uid() != tenant) {
      throw space.isOperator()
          ? Problem.forbidden("a tenant's token does not reach this")
          : Problem.notFound("tenant", space.name());
    }
  }

  public void requireWrite(Space space) {
    requireRead(space);
    if (role == Role.VIEWER) {
      throw Problem.forbidden("a viewer cannot change anything");
    }
  }
}
