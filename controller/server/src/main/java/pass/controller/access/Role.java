package pass.controller.access;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

public enum Role {
  /** May do everything. */
  OPERATOR,
  /** Reads and changes what is one tenant's. */
  ADMIN,
  /** Reads what is one tenant's or, without a tenant, everything. */
  VIEWER;

  @JsonValue
  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
