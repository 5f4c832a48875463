package pass.controller.access;

import java.util.Optional;

/** One kind of bearer token. */
public interface Authenticator {
  /** Empty if the token is of another kind. Throws a problem if it is of this kind, and bad. */
  Optional<Caller> authenticate(String token);
}
