package pass.controller.web;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.TransientDataAccessException;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionSystemException;

/** A failure of the storage, which passes, as against one of the code. */
public enum Outage {
  FULL("the disk is full"),
  AWAY("the database is away");

  private static final int SQLITE_IOERR = 10;
  private static final int SQLITE_FULL = 13;
  private static final String POSTGRES_DISK_FULL = "53100";

  public final String words;

  Outage(String words) {
    this.words = words;
  }

  public static Optional<Outage> of(@Nullable Throwable failure) {
    Outage found = null;
    for (Throwable each = failure; each != null; each = each.getCause()) {
      if (isFull(each)) {
        return Optional.of(FULL);
      }
      if (each instanceof DataAccessResourceFailureException
          || each instanceof TransientDataAccessException
          || each instanceof TransactionException
          || (each instanceof SQLException sql && sql.getErrorCode() == SQLITE_IOERR)) {
        found = AWAY;
      }
    }
    return Optional.ofNullable(found);
  }

  private static boolean isFull(Throwable failure) {
    if (failure instanceof SQLException sql) {
      return sql.getErrorCode() == SQLITE_FULL || POSTGRES_DISK_FULL.equals(sql.getSQLState());
    }
    // SQLite rolls back by itself, so the rollback that follows fails and hides the cause.
    if (failure instanceof TransactionSystemException rollback) {
      return of(rollback.getApplicationException()).equals(Optional.of(FULL));
    }
    return failure instanceof IOException
        && String.valueOf(failure.getMessage()).contains("No space left on device");
  }
}
