package pass.controller.store;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Every write to the database goes through here. A transaction within another joins it. */
@Component
public final class Transactions {
  private static final Logger log = LoggerFactory.getLogger(Transactions.class);

  private record Open(List<Runnable> afterCommit, Map<Object, Object> notes) {}

  // SQLite has one writer, and lets the others poll. In this queue they lose no time.
  private final Lock sqliteWriter = new ReentrantLock(true);

  @SuppressWarnings("ThreadLocalUsage") // Each database has its own transactions.
  private final ThreadLocal<Open> open = new ThreadLocal<>();

  private final boolean isPostgres;
  private final JdbcClient jdbc;
  private final TransactionTemplate writing;
  private final TransactionTemplate reading;

  public Transactions(Database database) {
    isPostgres = database.isPostgres();
    jdbc = JdbcClient.create(database.pool());
    var manager = new JdbcTransactionManager(database.pool());
    writing = new TransactionTemplate(manager);
    reading = new TransactionTemplate(manager);
    if (isPostgres) {
      reading.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
    }
  }

  /** Returns once the work is on disk. On PostgreSQL, other writers run meanwhile. */
  public <T> T write(Supplier<T> work) {
    if (open.get() != null) {
      return work.get();
    }
    if (TransactionSynchronizationManager.isActualTransactionActive()) {
      throw new IllegalStateException("a write within a read");
    }
    Open mine = new Open(new ArrayList<>(), new HashMap<>());
    T result;
    open.set(mine);
    try {
      result = isPostgres ? writing.execute(status -> work.get()) : writeAlone(work);
    } finally {
      open.remove();
    }
    for (Runnable action : mine.afterCommit) {
      try {
        action.run();
      } catch (RuntimeException e) {
        log.error("after a commit", e);
      }
    }
    return result;
  }

  /** A {@link #write} without a result. */
  public void run(Runnable work) {
    write(
        () -> {
          work.run();
          return null;
        });
  }

  /** For several queries that must see one moment. A single query needs no transaction. */
  public <T> T read(Supplier<T> work) {
    return reading.execute(status -> work.get());
  }

  /** Runs on this thread once the open write has committed and let go of its locks. */
  public void afterCommit(Runnable action) {
    current().afterCommit.add(action);
  }

  /** Computes a value on the first call with this key in the open write, and then repeats it. */
  public <T> T once(Object key, Class<T> type, Supplier<T> first) {
    Map<Object, Object> notes = current().notes;
    if (!notes.containsKey(key)) {
      notes.put(key, first.get());
    }
    return type.cast(notes.get(key));
  }

  /** What {@link #once} has computed for this key in the open write. */
  public <T> Optional<T> noted(Object key, Class<T> type) {
    return Optional.ofNullable(type.cast(current().notes.get(key)));
  }

  private Open current() {
    return Objects.requireNonNull(open.get(), "this needs Transactions.write around it");
  }

  private <T> T writeAlone(Supplier<T> work) {
    sqliteWriter.lock();
    try {
      return writing.execute(
          status -> {
            // Locks the file against other processes before anything is read.
            jdbc.sql("DELETE FROM head WHERE 0").update();
            return work.get();
          });
    } finally {
      sqliteWriter.unlock();
    }
  }
}
