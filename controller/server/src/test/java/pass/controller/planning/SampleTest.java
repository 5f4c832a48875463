package pass.controller.planning;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pass.controller.simulation.Stage;

class SampleTest {
  private static final Counts COUNTS = new Counts(1000, 0, 0, 0, 0, 0, 0, 0, 0);

  @Test
  void theFastestAndSlowestQuartersOfTheRunsAreLeftOut() {
    assertThat(typicalCpu(7)).isEqualTo(7);
    assertThat(typicalCpu(2, 4)).isEqualTo(3);
    assertThat(typicalCpu(90, 1, 4)).isEqualTo(4);
    assertThat(typicalCpu(90, 4, 1, 8, 2, 80, 5, 6, 7)).isEqualTo(6);
  }

  @Test
  void aRunThatWaitedForACoreMayStillHaveTheTypicalCpuTime() {
    Sample typical = Sample.typical(List.of(run(1, 1), run(2, 50), run(3, 3)));

    assertThat(typical.cost().in(Stage.SCAN)).isEqualTo(2);
    assertThat(typical.seconds()).isEqualTo(3);
  }

  private static double typicalCpu(double... times) {
    List<Sample> runs = Arrays.stream(times).mapToObj(time -> run(time, time)).toList();
    return Sample.typical(runs).cost().total();
  }

  private static Sample run(double cpu, double clock) {
    Map<Stage, Double> stages = new EnumMap<>(Stage.class);
    for (Stage stage : Stage.values()) {
      stages.put(stage, stage == Stage.SCAN ? cpu : 0);
    }
    return new Sample(COUNTS, 1000, 0, clock, stages);
  }
}
