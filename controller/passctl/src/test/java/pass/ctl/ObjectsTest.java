package pass.ctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ObjectsTest extends Rig {
  @Test
  void aRuleSetIsSavedOnlyOnceItHasCome() throws IOException {
    on("GET /rule-sets/et/content", 200, "archive");
    Path file = Files.writeString(folder.resolve("et.tar.gz"), "old");

    assertThat(run("get rule-set gone --save " + file).status()).isEqualTo(4);
    assertThat(file).hasContent("old");
    assertThat(run("get rule-set et --save " + file).status()).isZero();
    assertThat(file).hasContent("archive");
    assertThat(folder.toFile().list()).containsExactly("et.tar.gz");
    assertThat(run("get rule-set et --save " + file + "/x").err()).contains("cannot write");
    assertThat(run("get tenants --save " + file).status()).isEqualTo(2);
  }

  @Test
  void aListIsReadToItsLastPageInSpiteOfTheRateLimit() {
    on("GET /tenants/acme/blocks?limit=1000", 200, "{'items': [{'id': 'a'}], 'next': 'a b'}");
    on("GET /tenants/acme/blocks?limit=1000&after=a%20b", 429, "{}");
    on(
        "GET /tenants/acme/blocks?limit=1000&after=a%20b",
        200, "{'items': [{'id': 'b', 'reason': 'scan'}]}");
    assertThat(run("-t acme get blocks").out().lines())
        .containsExactly(
            "ID  ADDRESS  EXPIRES  REASON",
            "a   -        -        -",
            "b   -        -        scan");
  }

  @Test
  void aNameCannotLeadToAnotherObject() {
    asTenant();
    assertThat(run("delete policy ..").status()).isEqualTo(2);
    assertThat(run("delete policy").status()).isEqualTo(2);
    assertThat(run("delete policy ../a?b").status()).isEqualTo(4);
    assertThat(writes())
        .extracting(Seen::line)
        .containsExactly("DELETE /tenants/acme/policies/..%2Fa%3Fb");
  }

  @Test
  void anOverrideKeepsItsOtherParts() {
    asTenant();
    on("GET /tenants/acme/overrides/5", 200, "{'sid': 5, 'action': 'drop'}");
    on("PUT /tenants/acme/overrides/5", 200, "{}");
    assertThat(run("set override 5 --at-most 2/1m").status()).isZero();
    assertThat(writes().get(0).body())
        .isEqualTo(
            "{'sid':5,'action':'drop','threshold':{'type':'limit','track':'by_src','count':2,'seconds':60}}");
  }

  @Test
  void aDatasetIsEditedOrReplacedButNotBoth() {
    asTenant();
    on("POST /tenants/acme/datasets/bad/changes", 200, "{'values': 3}");
    assertThat(run("set dataset bad --add 10.0.0.1,9 --remove ::1").out()).contains("3 values");
    assertThat(run("set dataset bad --add 10.0.0.1 -f list").status()).isEqualTo(2);
    assertThat(run("set dataset bad").status()).isEqualTo(2);
    assertThat(writes())
        .extracting(Seen::body)
        .containsExactly("{'add':['10.0.0.1,9'],'remove':['::1']}");
  }

  @Test
  void aSecretStandsAloneOnStandardOutput() {
    on("POST /tenants/acme/tokens", 201, "{'id': 2, 'token': 'fresh'}");
    assertThat(run("create token ci --role admin --tenant acme").out()).isEqualTo("fresh\n");
  }

  @Test
  void deviceStatusFailsWhileADeviceIsBehind() {
    asTenant();
    String status =
        "{'desired': 4, 'devices': [{'device': 'edge', 'connected': true, 'applied': %d}]}";
    on("GET /tenants/acme/status", 200, status.formatted(3));
    on("GET /tenants/acme/status", 200, status.formatted(4));
    assertThat(run("device status").status()).isEqualTo(7);
    assertThat(run("device status").status()).isZero();
  }

  @Test
  void completionKnowsTheKinds() {
    assertThat(run("completion").out()).contains("rule-sets", "--dry-run");
  }
}
