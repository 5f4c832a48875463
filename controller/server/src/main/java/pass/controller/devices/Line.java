package pass.controller.devices;

import pass.controller.protocol.Fault;

/** The connection under a {@link Link}. Any thread may call these. */
public interface Line {
  String address();

  boolean isOpen();

  void end(Fault reason);
}
