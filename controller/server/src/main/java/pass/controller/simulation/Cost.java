package pass.controller.simulation;

import java.util.Arrays;
import java.util.function.ToDoubleFunction;

/** CPU seconds in each stage. */
public final class Cost {
  public static final Cost NONE = of(stage -> 0);

  private final double[] seconds;

  private Cost(double[] seconds) {
    this.seconds = seconds;
  }

  public static Cost of(ToDoubleFunction<Stage> seconds) {
    Stage[] stages = Stage.values();
    double[] all = new double[stages.length];
    Arrays.setAll(all, i -> seconds.applyAsDouble(stages[i]));
    return new Cost(all);
  }

  @SuppressWarnings("EnumOrdinal") // An EnumMap would box millions of numbers.
  public double in(Stage stage) {
    return seconds[stage.ordinal()];
  }

  public double total() {
    double total = 0;
    for (double each : seconds) {
      total += each;
    }
    return total;
  }

  public Cost plus(Cost other) {
    return of(stage -> in(stage) + other.in(stage));
  }

  public Cost times(double factor) {
    return of(stage -> in(stage) * factor);
  }
}
