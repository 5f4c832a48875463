package pass.controller.policies;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pass.controller.desired.DesiredObject;
import pass.controller.desired.DesiredState;
import pass.controller.support.Reply;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;

class PoliciesTest {
  private static final String WEB =
      "{name: web, priority: 100, match: {protocol: tcp, destinationPorts: [80, 443]}, chain: [sfw], onFailure: open}";

  @ParameterizedTest
  @EnumSource
  void aPolicyReachesTheDesiredStateAsOneSmallObject(Vendor vendor) {
    TestController controller = TestController.shared(vendor);
    TestTenant acme = controller.newTenant();

    Reply made = acme.admin().post(acme.path("/policies"), WEB).expect(201);

    List<DesiredObject> sent = controller.bean(DesiredState.class).since(made.revision() - 1).objects();
    assertThat(sent).filteredOn(object -> object.revision() == made.revision()).singleElement()
        .satisfies(object -> assertThat(object.body()).contains("\"tenant\":\"" + acme.name(), "\"web\"").hasSizeLessThan(200));
    assertThat(acme.viewer().get(acme.path("/policies/web")).etag()).isEqualTo(made.etag());
    acme.admin().post(acme.path("/policies"), WEB).expect(409);
    acme.admin().delete(acme.path("/policies/web")).expect(200);
    acme.admin().get(acme.path("/policies/web")).expect(404);
  }
}
