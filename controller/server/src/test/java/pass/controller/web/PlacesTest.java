package pass.controller.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class PlacesTest {
  @Test
  void aTenantHasItsShareAndTheLastIsTheOperators() {
    Places places = new Places("jobs", 1, 3);
    Places.Place first = places.take(1);

    assertThatThrownBy(() -> places.take(1)).hasMessage("a tenant's jobs run one at a time");
    places.take(2);
    assertThatThrownBy(() -> places.take(3)).hasMessage("too many jobs are running");
    places.take(0).close();
    first.close();
    places.take(3);
    assertThat(places.total()).isEqualTo(2);
  }
}
