package pass.controller.desired;

import java.util.List;

/**
 * What takes a device to a revision, in the order in which to apply it.
 *
 * @param whole whether this is all of the state, so that the device must first clear its own
 */
public record Delta(long revision, boolean whole, List<DesiredObject> objects) {}
