package pass.controller.planning;

import java.util.Locale;
import pass.controller.traffic.Mix;

/** What the engine counts and a model may put a price on, with the traffic that shows the price. */
enum Term {
  TCP_SYN(Mix.TCP_SYN),
  TCP_LATER(Mix.TCP_LATER),
  UDP_FIRST(Mix.UDP_FIRST),
  UDP_LATER(Mix.UDP_LATER),
  PAYLOAD_BYTES(Mix.BULK),
  TCP_MESSAGES(Mix.REQUESTS),
  /** TCP connections that carry a message. The first has more to set up and to match. */
  CONVERSATIONS(Mix.VISITS),
  /** The packets that a flow has in a row share a job, so interleaved flows make more. */
  JOBS(Mix.CROWD),
  DECODED_BYTES(Mix.COMPRESSED);

  @SuppressWarnings("ImmutableEnumChecker") // A mix never changes.
  final Mix probe;

  Term(Mix probe) {
    this.probe = probe;
  }

  String counter() {
    return name().toLowerCase(Locale.ROOT);
  }
}
