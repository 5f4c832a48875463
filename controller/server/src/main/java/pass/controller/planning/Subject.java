package pass.controller.planning;

/** The device that a plan is about. */
record Subject(long id, String name) {}
