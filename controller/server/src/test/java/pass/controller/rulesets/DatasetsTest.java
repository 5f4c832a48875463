package pass.controller.rulesets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.support.Api;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.Vendor;

class DatasetsTest {
  @ParameterizedTest
  @EnumSource
  void aDatasetIsReplacedEditedAndDeletedAndLeavesNoTextBehind(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    var acme = controller.newTenant();
    Api admin = acme.admin();
    String path = acme.path("/datasets/bad");
    String text = "# feed\n10.0.0.1,5\nFD00::/8\n10.0.0.1,6\n";
    byte[] zipped = Packed.write(out -> out.write(text.getBytes(UTF_8)));

    admin.put(path, text).expect(400);
    admin.put(path + "?type=ip&dryRun", text).expect(201);
    admin.get(path).expect(404);
    Reply first = admin.send("PUT", path + "?type=ip", zipped).expect(201);
    assertThat(first.at("/values")).isEqualTo("2");
    assertThat(admin.get(path + "/content").text()).isEqualTo(text);
    assertThat(admin.put(path, text).expect(200).at("/updated")).isEqualTo(first.at("/updated"));

    admin.with("If-Match", "\"stale\"").post(path + "/changes", "add: [10.0.0.2]").expect(412);
    Reply second =
        admin.post(path + "/changes", "{add: ['10.0.0.1,9', 10.0.0.2], remove: ['fd00::/8']}");
    assertThat(second.expect(200).revision()).isGreaterThan(first.revision());
    assertThat(admin.get(path + "/content").text()).isEqualTo("# feed\n10.0.0.1,9\n10.0.0.2\n");

    RuleTexts texts = controller.bean(RuleTexts.class);
    controller.bean(Collector.class).collect(Instant.now().plus(RuleTexts.GRACE.multipliedBy(2)));
    assertThat(texts.files(first.at("/digest"))).isEmpty();
    assertThat(texts.files(second.at("/digest"))).isPresent();
    admin.delete(path).expect(200);
    assertThat(texts.files(second.at("/digest"))).isEmpty();
  }

  @Test
  void whatIsBadOrOverTheQuotaChangesNothing() {
    TestController controller = TestController.shared(Vendor.SQLITE);
    var acme = controller.newTenant();
    Api admin = acme.admin();
    String path = acme.path("/datasets/a");
    admin.put(path + "?type=ipv4", "10.1.1.1\n10.1.1.2\n").expect(201);

    assertThat(admin.put(path, "10.0.0.1\n::1").expect(422).at("/detail"))
        .isEqualTo("line 2: expected an IPv4 address or prefix");
    admin.put(path + "?type=colour", "red").expect(400);
    admin.post(path + "/changes", "add: [\"10.0.0.1\\n10.0.0.2\"]").expect(422);
    controller.operator().patch(acme.path(""), "quota: {datasetBytes: 5}").expect(200);
    assertThat(admin.put(acme.path("/datasets/b?type=text"), "b").expect(422).text())
        .contains("19 bytes of datasets, and the quota is 5");
    admin.put(path, "#".repeat(2 << 20)).expect(413);
    assertThat(admin.get(path).at("/values")).isEqualTo("2");
    assertThat(admin.post(path + "/changes", "remove: [10.1.1.1]").expect(200).at("/bytes"))
        .isEqualTo("9");
  }

  @Test
  void editsAtTheSameTimeAreAllKept() {
    var acme = TestController.shared(Vendor.SQLITE).newTenant();
    String path = acme.path("/datasets/names");
    acme.admin().put(path + "?type=text", "").expect(201);
    IntStream.range(0, 4)
        .parallel()
        .forEach(n -> acme.admin().post(path + "/changes", "add: ['a, " + n + "']").expect(200));
    assertThat(acme.admin().get(path + "/content").text().lines())
        .containsExactlyInAnyOrderElementsOf(List.of("a, 0", "a, 1", "a, 2", "a, 3"));
  }
}
