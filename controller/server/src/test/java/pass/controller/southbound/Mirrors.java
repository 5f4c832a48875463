package pass.controller.southbound;

import pass.controller.desired.DesiredState;
import pass.controller.support.TestController;

/** A controller's mirror follows its database by a moment. */
public final class Mirrors {
  private Mirrors() {}

  /** An agent that connects after this gets all that was committed in its first group. */
  public static void catchUp(TestController controller) {
    controller.bean(Follower.class).reach(controller.bean(DesiredState.class).revision());
  }
}
