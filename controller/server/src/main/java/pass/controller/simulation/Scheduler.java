package pass.controller.simulation;

/** Gives tasks to cores, through {@link Simulation#occupy}. */
interface Scheduler {
  /** False if there is no room for it. An empty buffer takes a job of any size. */
  boolean admit(Task task);

  /** Its core is done with it, and free. */
  void resume(Task task);
}
