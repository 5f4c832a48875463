package pass.controller.rulesets;

import java.time.Instant;

/**
 * Values that rules look up.
 *
 * @param values how many different ones it has
 * @param bytes of its text, which count against the quota
 */
record Dataset(String name, Type type, long values, long bytes, String digest, Instant updated) {
  /** As the API and the engine spell them. */
  enum Type {
    string,
    text,
    md5,
    sha1,
    sha256,
    ipv4,
    ip
  }
}
