package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;

/** The files of a rule set, in the order and with the digest that protocol/southbound.md gives. */
record Content(String digest, List<RuleFile> files) {
  private static final Comparator<RuleFile> BY_NAME =
      Comparator.comparing(file -> file.name().getBytes(UTF_8), Arrays::compareUnsigned);

  static Content of(List<RuleFile> files) {
    List<RuleFile> sorted = files.stream().sorted(BY_NAME).toList();
    MessageDigest digest = sha256();
    for (RuleFile file : sorted) {
      digest.update((file.name() + '\0' + file.data().length + '\0').getBytes(UTF_8));
      digest.update(file.data());
    }
    return new Content(HexFormat.of().formatHex(digest.digest()), sorted);
  }

  long size() {
    return files.stream().mapToLong(file -> file.data().length).sum();
  }

  byte[] pack() {
    return Packed.write(
        stream -> {
          var out = new DataOutputStream(stream);
          out.writeInt(files.size());
          for (RuleFile file : files) {
            out.writeUTF(file.name());
            out.writeInt(file.data().length);
            out.write(file.data());
          }
        });
  }

  static Content unpack(String digest, byte[] packed) {
    return Packed.read(
        packed,
        stream -> {
          var in = new DataInputStream(stream);
          var files = new ArrayList<RuleFile>();
          for (int left = in.readInt(); left > 0; left--) {
            var file = new RuleFile(in.readUTF(), new byte[in.readInt()]);
            in.readFully(file.data());
            files.add(file);
          }
          return new Content(digest, List.copyOf(files));
        });
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
