package pass.controller.alerts;

import java.util.List;

/** The first alerts that match. If it {@code isFull}, by count or by size, more may follow. */
record Slice(List<Found> alerts, boolean isFull) {
  Found last() {
    return alerts.get(alerts.size() - 1);
  }
}
