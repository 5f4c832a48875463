package pass.controller.planning;

import java.util.function.ToDoubleFunction;

/** What has reached inspection. Packets of no type of their own are {@code other}. */
record Counts(
    double tcpSyn,
    double tcpLater,
    double udpFirst,
    double udpLater,
    double other,
    double payloadBytes,
    double tcpMessages,
    double jobs,
    double decodedBytes) {

  /** The parts of the packets, which add up to 1. */
  record Shares(double tcpSyn, double tcpLater, double udpFirst, double udpLater, double other) {}

  /** From the engine's counters, by their names under {@code inspected}. */
  static Counts named(ToDoubleFunction<String> counter) {
    ToDoubleFunction<Term> count = term -> counter.applyAsDouble(term.counter());
    return new Counts(
        count.applyAsDouble(Term.TCP_SYN),
        count.applyAsDouble(Term.TCP_LATER),
        count.applyAsDouble(Term.UDP_FIRST),
        count.applyAsDouble(Term.UDP_LATER),
        counter.applyAsDouble("other"),
        count.applyAsDouble(Term.PAYLOAD_BYTES),
        count.applyAsDouble(Term.TCP_MESSAGES),
        count.applyAsDouble(Term.JOBS),
        count.applyAsDouble(Term.DECODED_BYTES));
  }

  static Counts ofTcpFlow(long packets, double payloadBytes, double messages) {
    return new Counts(1, packets - 1.0, 0, 0, 0, payloadBytes, messages, 0, 0);
  }

  static Counts ofDatagrams(long packets, double payloadBytes) {
    return new Counts(0, 0, 1, packets - 1.0, 0, payloadBytes, 0, 0, 0);
  }

  Counts making(double jobs, double decodedBytes) {
    return new Counts(
        tcpSyn, tcpLater, udpFirst, udpLater, other, payloadBytes, tcpMessages, jobs, decodedBytes);
  }

  /** Other packets are priced as later UDP: like those, they meet the rules one by one. */
  double of(Term term) {
    return switch (term) {
      case TCP_SYN -> tcpSyn;
      case TCP_LATER -> tcpLater;
      case UDP_FIRST -> udpFirst;
      case UDP_LATER -> udpLater + other;
      case PAYLOAD_BYTES -> payloadBytes;
      case TCP_MESSAGES -> tcpMessages;
      // Not counted, but each takes a SYN, a request and a response.
      case CONVERSATIONS -> Math.min(tcpSyn, tcpMessages / 2);
      case JOBS -> jobs;
      case DECODED_BYTES -> decodedBytes;
    };
  }

  double packets() {
    return tcpSyn + tcpLater + udpFirst + udpLater + other;
  }

  Shares shares() {
    double all = packets();
    return new Shares(tcpSyn / all, tcpLater / all, udpFirst / all, udpLater / all, other / all);
  }
}
