package pass.controller.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import pass.controller.settings.Flags;
import pass.controller.support.Postgres;
import pass.controller.support.Scratch;
import pass.controller.support.Vendor;

class DatabaseTest {
  @ParameterizedTest
  @EnumSource
  void aNewerSchemaIsRefusedUntouched(Vendor vendor) {
    Flags flags = flags(vendor);
    try (Database database = new Database(flags)) {
      JdbcClient jdbc = JdbcClient.create(database.pool());
      jdbc.sql(
              """
              INSERT INTO flyway_schema_history
                (installed_rank, version, description, type, script, installed_by, execution_time, success)
              VALUES (999, '999', 'later', 'SQL', 'V999__later.sql', 'pass', 1, TRUE)
              """)
          .update();
      var before = jdbc.sql("SELECT * FROM flyway_schema_history").query().listOfRows();

      assertThatThrownBy(() -> new Database(flags))
          .hasMessageContaining("999, from a newer release");
      assertThat(jdbc.sql("SELECT * FROM flyway_schema_history").query().listOfRows())
          .isEqualTo(before);
    }
  }

  @ParameterizedTest
  @EnumSource
  void newerAlertsAreRefusedBeforeTheRestIsUpgraded(Vendor vendor) {
    Flags flags = flags(vendor);
    boolean isPostgres = vendor == Vendor.POSTGRES;
    DataSource main = Database.unpooled(flags, Schema.MAIN);
    DataSource alerts = Database.unpooled(flags, Schema.ALERTS);
    Schema.MAIN.migrateTo("3", main, isPostgres);
    Schema.ALERTS.migrate(alerts, isPostgres);
    JdbcClient.create(alerts)
        .sql("UPDATE alert_schema_history SET version = '999' WHERE version = '2'")
        .update();

    assertThatThrownBy(() -> new Database(flags)).hasMessageContaining("999, from a newer release");
    assertThat(
            JdbcClient.create(main)
                .sql("SELECT version FROM flyway_schema_history")
                .query(String.class)
                .list())
        .containsExactlyInAnyOrder("1", "2", "3");
  }

  @ParameterizedTest
  @EnumSource
  void commitsAreSynchronousEvenIfTheServerIsSetOtherwise(Vendor vendor) {
    Flags flags = flags(vendor);
    if (vendor == Vendor.POSTGRES) {
      flags.database += "&options=-c%20synchronous_commit=off";
    }
    try (Database database = new Database(flags)) {
      String query = database.isPostgres() ? "SHOW synchronous_commit" : "PRAGMA synchronous";

      assertThat(JdbcClient.create(database.pool()).sql(query).query(String.class).single())
          .isIn("on", "2");
    }
  }

  @Test
  void onlyTheOwnerReadsTheFilesInADirectoryThatIsOpenToAll() throws IOException {
    Flags flags = flags(Vendor.SQLITE);
    Files.setPosixFilePermissions(
        Files.createDirectory(flags.data), PosixFilePermissions.fromString("rwxr-xr-x"));

    try (var unused = new Database(flags)) {
      for (String name : List.of("pass.db", "pass.db-wal")) {
        assertThat(Files.getPosixFilePermissions(flags.data.resolve(name)))
            .isEqualTo(PosixFilePermissions.fromString("rw-------"));
      }
    }
  }

  private static Flags flags(Vendor vendor) {
    Flags flags = new Flags();
    flags.data = Scratch.directory().resolve("odd ? name");
    flags.database = vendor == Vendor.POSTGRES ? Postgres.shared().newDatabase() : null;
    return flags;
  }
}
