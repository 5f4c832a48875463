package pass.controller.southbound;

import java.util.EnumMap;
import java.util.Map;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;

/** Controllers for this package alone, whose tests write what no check would let through. */
final class Sites {
  private static final Map<Vendor, TestController> started = new EnumMap<>(Vendor.class);

  private Sites() {}

  static synchronized TestController on(Vendor vendor) {
    return started.computeIfAbsent(vendor, TestController::start);
  }
}
