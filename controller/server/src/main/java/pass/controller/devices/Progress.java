package pass.controller.devices;

import java.util.List;

/** The revision that a device has applied, and what it had to say about it. */
record Progress(long applied, List<Remark> errors, List<Remark> warnings) {}
