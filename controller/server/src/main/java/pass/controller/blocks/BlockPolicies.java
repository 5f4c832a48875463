package pass.controller.blocks;

import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.stereotype.Component;
import pass.controller.access.Space;
import tools.jackson.databind.node.ObjectNode;

/** A space's blocks as a device has them. */
@Component
public final class BlockPolicies {
  private final BlockStore store;

  BlockPolicies(BlockStore store) {
    this.store = store;
  }

  public static boolean isBlock(String policy) {
    return policy.startsWith(Block.POLICY_PREFIX);
  }

  /** In the order of their names, which all come before those of the config's policies. */
  public Collection<ObjectNode> of(Space space) {
    Map<String, ObjectNode> all = new TreeMap<>();
    for (Block block : store.after(space, "", Integer.MAX_VALUE)) {
      long expires = block.expires().getEpochSecond();
      Block.policies(block.id(), block.address())
          .forEach((name, policy) -> all.put(name, policy.put("expires", expires)));
    }
    return all.values();
  }
}
