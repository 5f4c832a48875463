package pass.controller.planning;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/** A way to reckon what traffic costs. Each has the terms of the one before, and one more. */
enum Model {
  @JsonProperty("types")
  TYPES(Term.UDP_LATER),
  @JsonProperty("bytes")
  BYTES(Term.PAYLOAD_BYTES),
  @JsonProperty("messages")
  MESSAGES(Term.TCP_MESSAGES);

  static final Model FULLEST = MESSAGES;

  private final Term last;

  Model(Term last) {
    this.last = last;
  }

  List<Term> terms() {
    return List.of(Term.values()).subList(0, last.ordinal() + 1);
  }
}
