package pass.controller.simulation;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The engine's way: one buffer, and any core runs any stage that is ready, the oldest job first. A
 * stage that keeps order is a lane. After confirm, each flow's jobs are put back in order.
 */
final class Spreading implements Scheduler {
  /** Tasks take their turns as they have booked them. */
  private final class Lane {
    final Queue<Task> booked = new ArrayDeque<>();
    final int step;

    Lane(int step) {
      this.step = step;
    }

    void arrive(Task task) {
      if (booked.peek() == task) {
        ready.add(task);
      }
    }

    void leave() {
      booked.remove();
      Task next = booked.peek();
      if (next != null && next.step == step) {
        ready.add(next);
      }
    }
  }

  private final PriorityQueue<Task> ready =
      new PriorityQueue<>((a, b) -> Integer.compare(a.number, b.number));

  private final Simulation simulation;
  private final List<Stage> stages;
  private final int confirm;
  private final double slowdown;

  /** By step and share. */
  private final Lane[][] lanes;

  /** By flow: the latest that is not yet back in order. */
  private final @Nullable Task[] latest;

  private double room;
  private int tasks;
  private int idleCores;

  Spreading(Simulation simulation, Trace trace, Machine machine) {
    this.simulation = simulation;
    stages = machine.kind().stages;
    confirm = stages.indexOf(Stage.CONFIRM);
    slowdown = machine.kind() == Kind.CORES && machine.size() > 1 ? machine.sharing() : 1;
    lanes = new Lane[stages.size()][];
    for (int i = 0; i < lanes.length; i++) {
      int step = i;
      Stage stage = stages.get(step);
      lanes[step] = new Lane[stage.order == Stage.Order.ANY ? 0 : stage.width(Stage.SHARES)];
      Arrays.setAll(lanes[step], unused -> new Lane(step));
    }
    latest = new Task[trace.flows()];
    room = (double) machine.bufferBytes() * machine.size();
    idleCores = machine.size();
  }

  @Override
  public boolean admit(Task task) {
    if (tasks > 0 && task.job.bytes() > room) {
      return false;
    }
    tasks++;
    room -= task.job.bytes();
    for (int step = 0; step < lanes.length; step++) {
      if (stages.get(step).order == Stage.Order.BY_SHARE) {
        laneOf(task, step).booked.add(task);
      }
    }
    Task before = latest[task.job.flow()];
    if (before != null) {
      before.follower = task;
      task.isBehind = true;
    }
    latest[task.job.flow()] = task;
    enterStage(task);
    dispatch();
    return true;
  }

  @Override
  public void resume(Task task) {
    idleCores++;
    int finished = task.step++;
    if (lanes[finished].length > 0) {
      laneOf(task, finished).leave();
    }
    if (finished != confirm) {
      enterStage(task);
    } else if (task.isBehind) {
      simulation.reordering.add(task.job.bytes());
    } else {
      putInOrder(task);
    }
    dispatch();
  }

  /** Passes on this task, and those of its flow that were waiting for it. */
  private void putInOrder(Task first) {
    for (Task task = first; ; task = task.follower) {
      enterStage(task);
      if (task.follower == null) {
        latest[task.job.flow()] = null;
        return;
      }
      task.follower.isBehind = false;
      if (task.follower.step <= confirm) {
        return;
      }
      simulation.reordering.add(-task.follower.job.bytes());
    }
  }

  private void enterStage(Task task) {
    if (task.step == stages.size()) {
      tasks--;
      room += task.job.bytes();
      simulation.release(task);
    } else if (lanes[task.step].length == 0) {
      ready.add(task);
    } else {
      Lane lane = laneOf(task, task.step);
      if (stages.get(task.step).order == Stage.Order.SERIAL) {
        lane.booked.add(task);
      }
      lane.arrive(task);
    }
  }

  private Lane laneOf(Task task, int step) {
    return lanes[step][task.job.hash() % lanes[step].length];
  }

  private void dispatch() {
    for (; idleCores > 0 && !ready.isEmpty(); idleCores--) {
      Task task = ready.remove();
      simulation.occupy(task, task.job.cost().in(stages.get(task.step)) * slowdown);
    }
  }
}
