package pass.controller.planning;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.EnumSet;
import java.util.Set;

/** A way to reckon what traffic costs. Each has the terms of the one before, and more. */
enum Model {
  @JsonProperty("types")
  TYPES(Term.UDP_LATER),
  @JsonProperty("bytes")
  BYTES(Term.PAYLOAD_BYTES),
  @JsonProperty("messages")
  MESSAGES(Term.DECODED_BYTES);

  static final Model FULLEST = MESSAGES;

  private final Term last;

  Model(Term last) {
    this.last = last;
  }

  Set<Term> terms() {
    return EnumSet.range(Term.TCP_SYN, last);
  }
}
