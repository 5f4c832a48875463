package pass.controller.rulesets;

/** Whether one rejected rule refuses all. The constants are spelled as in the API. */
enum Mode {
  strict,
  lenient
}
