package pass.controller.planning;

import java.util.EnumMap;
import java.util.Map;
import pass.controller.simulation.Cost;

/** What one of each of a model's terms costs. For the four types, a price is 1 / rate. */
record Prices(Map<Term, Cost> byTerm) {
  private static final int PASSES = 200;

  /**
   * Each probe is mostly of its own term, which gets what the others leave of the probe's cost.
   * Repeating that solves for all of them at once (Gauss-Seidel), and no price falls below zero.
   */
  static Prices fit(Model model, Map<Term, Sample> probes) {
    Prices prices = new Prices(new EnumMap<>(Term.class));
    for (int pass = 0; pass < PASSES; pass++) {
      for (Term term : model.terms()) {
        Sample probe = probes.get(term);
        // An earlier release had fewer.
        if (probe == null) {
          continue;
        }
        prices.byTerm.remove(term);
        Cost rest = probe.cost().plus(prices.of(probe.counts()).times(-1));
        // Rules that cut connections short can leave a probe without a message.
        double count = probe.counts().of(term);
        prices.byTerm.put(term, count == 0 ? Cost.NONE : withoutDebts(rest).times(1 / count));
      }
    }
    return prices;
  }

  Cost of(Counts counts) {
    Cost sum = Cost.NONE;
    for (var price : byTerm.entrySet()) {
      sum = sum.plus(price.getValue().times(counts.of(price.getKey())));
    }
    return sum;
  }

  /** Packets for each second of CPU: 1 / Σ(share / rate). */
  double rate(Counts counts) {
    return counts.packets() / of(counts).total();
  }

  /** The mean of a factor for each term, weighted by what the terms cost. */
  double mean(Map<Term, Double> factors, Counts counts) {
    double weighted = 0;
    for (var price : byTerm.entrySet()) {
      Term term = price.getKey();
      weighted += factors.get(term) * price.getValue().total() * counts.of(term);
    }
    double total = of(counts).total();
    return total > 0 ? weighted / total : 1;
  }

  double nanos(Term term) {
    return byTerm.getOrDefault(term, Cost.NONE).total() * 1e9;
  }

  /** The same total, with the stages that are below zero paid for by the others. */
  private static Cost withoutDebts(Cost cost) {
    Cost positive = Cost.of(stage -> Math.max(0, cost.in(stage)));
    return cost.total() <= 0 ? Cost.NONE : positive.times(cost.total() / positive.total());
  }
}
