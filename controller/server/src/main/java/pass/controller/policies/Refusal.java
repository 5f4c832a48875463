package pass.controller.policies;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pass.controller.web.Notice;

/** Errors whose pointers are into a config, as those of a {@link Trial}, not yet into a request. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  final transient List<Notice> errors;

  Refusal(List<Notice> errors) {
    super(errors.get(0).toString(), null, false, false);
    this.errors = errors;
  }

  Refusal(@Nullable String pointer, String detail) {
    this(List.of(new Notice(pointer, detail)));
  }
}
