package pass.controller.protocol;

import io.netty.buffer.ByteBuf;

/** Places a part in its group. */
public record GroupHeader(
    long device, ObjectType type, Operation operation, long id, int total, int current) {
  static final int BYTES = 24;

  static GroupHeader read(Message message, ByteBuf in) {
    if (in.readableBytes() < BYTES) {
      throw Fault.malformed("group", "the part is shorter than its group header");
    }
    long device = in.readUnsignedInt();
    ObjectType type = ObjectType.of(in.readUnsignedByte());
    Operation operation = Operation.of(in.readUnsignedByte());
    int reserved = in.readUnsignedShort();
    long id = in.readLong();
    long total = in.readUnsignedInt();
    long current = in.readUnsignedInt();
    if (type.message != message) {
      throw Fault.malformed("group", "type " + type.number + " belongs to another protocol");
    }
    if (reserved != 0) {
      throw Fault.malformed("group", "the reserved bytes are not zero");
    }
    if (current < 1 || current > total || total > Limits.GROUP_PARTS) {
      throw Fault.malformed("group", "there is no part " + current + " of " + total);
    }
    return new GroupHeader(device, type, operation, id, (int) total, (int) current);
  }

  void write(ByteBuf out) {
    out.writeInt((int) device).writeByte(type.number).writeByte(operation.number).writeShort(0);
    out.writeLong(id).writeInt(total).writeInt(current);
  }
}
