package pass.controller.protocol;

/** What a part does. */
public enum Operation {
  PUT(1),
  DELETE(2),
  CLEAR(3),
  KEEP(4);

  final int number;

  Operation(int number) {
    this.number = number;
  }

  static Operation of(int number) {
    for (Operation operation : values()) {
      if (operation.number == number) {
        return operation;
      }
    }
    throw Fault.malformed("group", "there is no operation " + number);
  }
}
