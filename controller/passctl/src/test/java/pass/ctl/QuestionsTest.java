package pass.ctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** trace and what-if. tests/control has them against the real controller. */
class QuestionsTest extends Rig {
  @Test
  void aTraceIsATableOfPolicies() {
    asTenant();
    on(
        "GET /tenants/acme/trace?protocol=tcp&source=fd00%3A%3A7&destination=fd00%3A%3A2&destinationPort=80&vlan=2",
        200,
        """
        {'flow': {'protocol': 'tcp', 'source': 'fd00::7', 'sourcePort': 49152,
                  'destination': 'fd00::2', 'destinationPort': 80, 'vlan': 2},
         'verdict': 'inspect', 'notes': ['Mind \\u001b this.'],
         'crossings': [{'tenant': 'acme', 'scope': {'prefix': 'fd00::/126'}, 'direction': 'inbound',
           'verdict': 'inspect',
           'steps': [{'owner': 'tenant', 'policy': 'ssh', 'priority': 1, 'outcome': 'missed',
                      'mismatches': [{'key': 'destinationPorts', 'value': '80', 'expected': '22'}]},
                     {'owner': 'tenant', 'policy': 'web', 'priority': 2, 'outcome': 'decides'}],
           'decision': {'owner': 'tenant', 'policy': 'web', 'audit': true,
                        'chain': [{'function': 'sfw'}, {'function': 'ids', 'mode': 'mirror'}]}}]}""");

    assertThat(run("trace tcp fd00::7 [fd00::2]:80 --vlan 2").out())
        .isEqualTo(
            """
            tcp [fd00::7]:49152 -> [fd00::2]:80 vlan 2: inspect

            inbound, in the scope fd00::/126 of acme
            OWNER   POLICY  PRIORITY  OUTCOME  WHY
            tenant  ssh     1         missed   destinationPorts: 80 is not 22
            tenant  web     2         decides
            inspect: policy web, chain sfw > ids(mode=mirror), under audit
            note: Mind \\u001b this.
            """);
  }

  @Test
  void aDraftsErrorNamesItsPlaceInTheFile() {
    asOperator();
    on(
        "POST /operator/trace?protocol=icmp&source=10.0.0.1&destination=10.0.0.2",
        422,
        "{'errors': [{'pointer': '/default', 'detail': 'no such action'}]}");

    Run run = run("trace icmp 10.0.0.1 10.0.0.2 -f -", "x-note: 1\ndefault: dney");
    assertThat(run.err()).isEqualTo("error: (standard input):2:1: /default: no such action\n");
    assertThat(writes().get(0).body()).isEqualTo("{'default':'dney'}");
  }

  @Test
  void aWhatIfListsTheChangesAndExitsAsDiffDoes() throws IOException {
    asTenant();
    on(
        "POST /tenants/acme/what-if?midstream=true",
        200,
        """
        {'flows': {'total': 9, 'outOfScope': 3, 'operator': 0, 'changed': 2}, 'truncated': true,
         'summary': {'newlyDropped': 1, 'newlyAllowed': 0, 'alertsGained': 2, 'alertsLost': 0},
         'changes': [{'protocol': 'icmp', 'source': '192.0.2.7', 'destination': '10.1.0.2',
           'firstPacket': 4, 'packets': 2,
           'before': {'verdict': 'allow', 'owner': 'operator', 'policy': 'default'},
           'after': {'verdict': 'drop', 'owner': 'tenant', 'policy': 'all', 'droppedPackets': 2,
                     'rule': {'gid': 1, 'sid': 7, 'msg': 'ping'}},
           'alertsGained': [{'gid': 1, 'sid': 7, 'msg': 'ping', 'count': 2}]}]}""");
    Path capture = Files.writeString(folder.resolve("a.pcap"), "frames");

    Run run = run("what-if " + capture + " --rules - --midstream", "drop");
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.out())
        .isEqualTo(
            """
            icmp 192.0.2.7 -> 10.1.0.2, from packet 4
              before  allow by the operator's default
              after   drop 2 of 2 packets by policy all, rule 7 "ping"
              + 2 alerts of rule 7 "ping"

            2 of 9 flows would change: 1 newly dropped, 0 newly allowed; 2 alerts gained, 0 lost
            listed: 1 (see --limit)
            flows outside the scope, not judged: 3
            """);
    assertThat(writes().get(0).body()).contains("name='rules'", "\r\n\r\nframes\r\n--");
    assertThat(run("what-if " + capture).status()).isEqualTo(2);
    assertThat(run("what-if - -f -").err()).contains("only one file");
  }
}
