package pass.controller.rulesets;

import pass.controller.web.Json;

/** Checked content in the form that is stored. Compressing is slow, so it precedes the write. */
@SuppressWarnings("ArrayRecordComponent")
record Prepared(Checked checked, byte[] files, byte[] results) {
  static Prepared of(Checked checked) {
    byte[] json = Json.MAPPER.writeValueAsBytes(checked.results());
    return new Prepared(checked, checked.content().pack(), Packed.write(out -> out.write(json)));
  }
}
