package pass.controller.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Tells every replica that something in the database has changed. A signal carries nothing and may
 * be spurious: the listener goes and looks. In case one was lost, all are given every few seconds.
 */
@Component
public final class Signals implements SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(Signals.class);
  private static final Duration POLL = Duration.ofSeconds(5);

  private final Map<String, List<Runnable>> listeners = new ConcurrentHashMap<>();
  private final String replica = UUID.randomUUID() + " ";
  private final Database database;
  private final Transactions transactions;
  private final JdbcClient jdbc;
  private volatile @Nullable Thread thread;

  Signals(Database database, Transactions transactions, JdbcClient jdbc) {
    this.database = database;
    this.transactions = transactions;
    this.jdbc = jdbc;
  }

  /** The listener runs on the committing thread, or on this class's, so it must be quick. */
  public void listen(String topic, Runnable listener) {
    listeners.computeIfAbsent(topic, unused -> new CopyOnWriteArrayList<>()).add(listener);
  }

  /** Within a write: gives the signal when that commits. */
  public void raise(String topic) {
    if (database.isPostgres()) {
      jdbc.sql("SELECT pg_notify('pass', ?)").param(replica + topic).query().listOfRows();
    }
    transactions.afterCommit(() -> deliver(topic));
  }

  private void deliver(String topic) {
    for (Runnable listener : listeners.getOrDefault(topic, List.of())) {
      try {
        listener.run();
      } catch (RuntimeException e) {
        log.warn("on a change of {}: {}", topic, e.toString());
      }
    }
  }

  private void follow() {
    while (isRunning()) {
      try (Connection connection = database.connectOutsidePool();
          Statement statement = connection.createStatement()) {
        connection.setNetworkTimeout(Runnable::run, (int) POLL.multipliedBy(2).toMillis());
        while (isRunning()) {
          statement.execute("LISTEN pass"); // Repeated, it shows that the server is still there.
          listeners.keySet().forEach(this::deliver);
          receiveFor(POLL, connection.unwrap(PGConnection.class));
        }
      } catch (SQLException e) {
        log.warn("the database is away: {}", e.getMessage());
        try {
          Thread.sleep(500);
        } catch (InterruptedException stopped) {
          return;
        }
      }
    }
  }

  private void receiveFor(Duration time, PGConnection connection) throws SQLException {
    long start = System.nanoTime();
    while (isRunning() && System.nanoTime() - start < time.toNanos()) {
      Arrays.stream(connection.getNotifications(500))
          .map(PGNotification::getParameter)
          .filter(text -> !text.startsWith(replica))
          .map(text -> text.substring(text.indexOf(' ') + 1))
          .distinct()
          .forEach(this::deliver);
    }
  }

  @Override
  public void start() {
    if (database.isPostgres()) {
      thread = new Thread(this::follow, "signals");
      thread.setDaemon(true);
      thread.start();
    }
  }

  @Override
  public void stop() {
    Thread running = thread;
    thread = null;
    if (running != null) {
      running.interrupt();
    }
  }

  @Override
  public boolean isRunning() {
    return thread != null;
  }
}
