package pass.controller.rulesets;

import java.util.List;
import pass.controller.store.Transactions;
import pass.controller.support.TestController;

/** Stores rule text that no engine has checked, for tests of its way to a device. */
public final class StoredText {
  private StoredText() {}

  /** Returns the digest. */
  public static String of(TestController controller, List<RuleFile> files) {
    Content content = Content.of(files);
    RuleTexts texts = controller.bean(RuleTexts.class);
    controller.bean(Transactions.class).run(() -> texts.store(content.digest(), content.pack()));
    return content.digest();
  }
}
