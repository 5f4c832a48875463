package pass.controller.simulation;

import java.util.Arrays;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/** One run: the clock, the cores that are at work, and the accounts. */
final class Simulation {
  private final PriorityQueue<Task> running =
      new PriorityQueue<>(
          (a, b) ->
              a.due != b.due ? Double.compare(a.due, b.due) : Integer.compare(a.number, b.number));

  private final Trace trace;
  private final Scheduler scheduler;
  private final double[] latencies;
  private final Level held = new Level();
  final Level reordering = new Level();
  private Consumer<Task> observer = task -> {};
  private int left;
  private double now;
  private double busy;
  private double packets;
  private double bytes;
  private double lostBytes;

  /** An amount, and the most that it has been. */
  static final class Level {
    private double amount;
    private double peak;

    void add(double change) {
      amount += change;
      peak = Math.max(peak, amount);
    }
  }

  Simulation(Trace trace, Machine machine, Strategy strategy) {
    this.trace = trace;
    latencies = new double[trace.jobs().size()];
    scheduler =
        strategy == Strategy.SPREAD
            ? new Spreading(this, trace, machine)
            : new Pinning(this, trace, machine, strategy);
  }

  /** Is told of each job as it leaves. */
  Simulation watchedBy(Consumer<Task> other) {
    observer = other;
    return this;
  }

  /** Offers each job as soon as there is room for it, and so loses none. */
  Outcome flatOut() {
    for (int number = 0; number < latencies.length; number++) {
      while (!admit(number)) {
        advance();
      }
    }
    return finish();
  }

  /** Offers the jobs {@code pace} times their gaps apart. One that finds no room is lost. */
  Outcome paced(double pace) {
    for (int number = 0; number < latencies.length; number++) {
      Trace.Job job = trace.jobs().get(number);
      double arrival = now + job.gap() * pace;
      while (!running.isEmpty() && running.element().due <= arrival) {
        advance();
      }
      now = arrival;
      lostBytes += admit(number) ? 0 : job.bytes();
    }
    return finish();
  }

  void occupy(Task task, double seconds) {
    task.due = now + seconds;
    busy += seconds;
    running.add(task);
  }

  void release(Task task) {
    latencies[left++] = now - task.arrived;
    packets += task.job.packets();
    bytes += task.job.bytes();
    held.add(-task.job.bytes());
    observer.accept(task);
  }

  private boolean admit(int number) {
    Task task = new Task(trace.jobs().get(number), number, now);
    boolean isAdmitted = scheduler.admit(task);
    held.add(isAdmitted ? task.job.bytes() : 0);
    return isAdmitted;
  }

  private void advance() {
    Task task = running.remove();
    now = task.due;
    scheduler.resume(task);
  }

  private Outcome finish() {
    while (!running.isEmpty()) {
      advance();
    }
    Arrays.sort(latencies, 0, left);
    double mean = Arrays.stream(latencies, 0, left).sum() / left;
    double p99 = latencies[(int) Math.ceil(0.99 * left) - 1];
    return new Outcome(now, busy, packets, bytes, lostBytes, mean, p99, reordering.peak, held.peak);
  }
}
