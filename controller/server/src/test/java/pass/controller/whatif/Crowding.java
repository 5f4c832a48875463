package pass.controller.whatif;

import java.util.List;
import java.util.stream.LongStream;
import pass.controller.web.Places;

/** Takes places as so many other tenants would. */
final class Crowding {
  private Crowding() {}

  static Places.Place of(Places places, int tenants) {
    List<Places.Place> taken =
        LongStream.rangeClosed(1, tenants).mapToObj(number -> places.take(-number)).toList();
    return () -> taken.forEach(Places.Place::close);
  }
}
