package pass.controller.planning;

import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.store.Transactions;
import pass.controller.web.Json;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;

/** The latest readings of each device. They go when it does. */
@Component
final class Calibrations {
  // What an earlier release did not count is zero.
  private static final ObjectReader READER =
      Json.MAPPER
          .readerFor(Readings.class)
          .without(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES);

  private final JdbcClient jdbc;
  private final Transactions transactions;
  private final Audit audit;

  Calibrations(JdbcClient jdbc, Transactions transactions, Audit audit) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.audit = audit;
  }

  Optional<Readings> of(Subject device) {
    return jdbc.sql("SELECT readings FROM calibrations WHERE device = ?")
        .param(device.id())
        .query(String.class)
        .optional()
        .map(text -> READER.readValue(text));
  }

  /** Stores nothing if the device was deleted meanwhile. */
  void store(Caller caller, Subject device, Readings readings) {
    transactions.run(
        () -> {
          jdbc.sql(
                  """
                  INSERT INTO calibrations SELECT id, ? FROM devices WHERE id = ?
                  ON CONFLICT (device) DO UPDATE SET readings = excluded.readings""")
              .params(Json.text(readings), device.id())
              .update();
          audit.record(caller, Space.OPERATOR, "device.calibrate", device.name());
        });
  }
}
