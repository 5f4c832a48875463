package pass.controller.devices;

/** Where an enrolled device stands: live if it is connected to this replica, else as stored. */
interface Standing {
  String name();

  boolean connected();

  Progress progress();

  record Stored(String name, boolean connected, Progress progress) implements Standing {}
}
