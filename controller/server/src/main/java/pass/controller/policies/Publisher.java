package pass.controller.policies;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import pass.controller.desired.DesiredState;
import pass.controller.desired.ObjectType;
import pass.controller.web.Merging;
import tools.jackson.databind.node.ObjectNode;

/** Turns the difference between two {@link Holdings} into changes of the desired state. */
@Component
final class Publisher {
  private final DesiredState desired;

  Publisher(DesiredState desired) {
    this.desired = desired;
  }

  void publish(Holdings before, Holdings after) {
    Space space = after.space();
    if (space.isOperator()) {
      if (!before.config().settings().equals(after.config().settings())) {
        desired.put(ObjectType.SETTINGS, "", 0, after.config().settings());
      }
    } else {
      publishTenant(before, after);
    }
    Map<String, ObjectNode> old = before.config().policies();
    after
        .config()
        .policies()
        .forEach(
            (name, policy) -> {
              if (!policy.equals(old.remove(name))) {
                ObjectNode body =
                    Merging.shallowCopy(policy).without(List.of("description", "tenant"));
                desired.put(
                    ObjectType.POLICY,
                    name,
                    space.uid(),
                    space.isOperator() ? body : body.put("tenant", space.name()));
              }
            });
    old.keySet().forEach(name -> desired.delete(ObjectType.POLICY, name, space.uid()));
  }

  private void publishTenant(Holdings before, Holdings after) {
    Space space = after.space();
    boolean isNew = before.terms() == null;
    if (isNew || !tenantObject(before).equals(tenantObject(after))) {
      desired.put(ObjectType.TENANT, space.name(), space.uid(), tenantObject(after));
    }
    if (!Objects.equals(isNew ? null : before.terms().devices(), after.terms().devices())) {
      desired.place(space.uid(), after.terms().devices());
    }
  }

  // Without the quota, which is enforced here.
  private static ObjectNode tenantObject(Holdings holdings) {
    long uid = holdings.space().uid();
    ObjectNode tenant = holdings.asTenant().put("uid", uid);
    return holdings.hasOwnRules() ? tenant.put("rules", "tenant." + uid) : tenant;
  }
}
