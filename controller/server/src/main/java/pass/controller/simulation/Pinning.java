package pass.controller.simulation;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Queue;

/** Each core has a buffer of its own, and runs every stage of its own flows. Nothing is shared. */
final class Pinning implements Scheduler {
  private static final class Core {
    /** The first is at work. */
    final Queue<Task> tasks = new ArrayDeque<>();

    double bytes;
    int openFlows;
  }

  private static final Comparator<Core> BY_LOAD =
      Comparator.<Core>comparingDouble(core -> core.bytes).thenComparingInt(core -> core.openFlows);

  private final Simulation simulation;
  private final Strategy strategy;
  private final long bufferBytes;
  private final Core[] cores;

  // By flow.
  private final Core[] homes;
  private final int[] lastJobs;
  private int turn;

  Pinning(Simulation simulation, Trace trace, Machine machine, Strategy strategy) {
    this.simulation = simulation;
    this.strategy = strategy;
    bufferBytes = machine.bufferBytes();
    cores = new Core[machine.size()];
    Arrays.setAll(cores, unused -> new Core());
    homes = new Core[trace.flows()];
    lastJobs = new int[trace.flows()];
    for (int number = 0; number < trace.jobs().size(); number++) {
      lastJobs[trace.jobs().get(number).flow()] = number;
    }
  }

  @Override
  public boolean admit(Task task) {
    int flow = task.job.flow();
    if (homes[flow] == null) {
      homes[flow] = choose(task.job);
      homes[flow].openFlows++;
    }
    Core core = homes[flow];
    if (task.number == lastJobs[flow]) {
      lastJobs[flow] = -1;
      core.openFlows--;
    }
    if (!core.tasks.isEmpty() && core.bytes + task.job.bytes() > bufferBytes) {
      return false;
    }
    core.bytes += task.job.bytes();
    core.tasks.add(task);
    if (core.tasks.size() == 1) {
      simulation.occupy(task, task.job.cost().total());
    }
    return true;
  }

  @Override
  public void resume(Task task) {
    Core core = homes[task.job.flow()];
    simulation.release(core.tasks.remove());
    Task next = core.tasks.peek();
    // Exactly zero, or rounding would decide which of the idle cores is the least loaded.
    core.bytes = next == null ? 0 : core.bytes - task.job.bytes();
    if (next != null) {
      simulation.occupy(next, next.job.cost().total());
    }
  }

  private Core choose(Trace.Job job) {
    return switch (strategy) {
      case HASH -> cores[job.hash() % cores.length];
      case ROUND_ROBIN -> cores[turn++ % cores.length];
      case LEAST_LOADED -> Arrays.stream(cores).min(BY_LOAD).orElseThrow();
      case SPREAD -> throw new IllegalArgumentException("spreading pins nothing");
    };
  }
}
