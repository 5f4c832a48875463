package pass.ctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;

class PlanningTest extends Rig {
  private static final String FORECAST =
      """
      {'source': 'capture', 'cores': 2, 'packets': 1000, 'bytesPerPacket': 500.2,
       'payloadBytesPerPacket': 400, 'shares': {'tcpSyn': 0.25, 'tcpLater': 0.75},
       'predictions': [{'model': 'types', 'packetsPerSecond': 1.25e6, 'bitsPerSecond': 5e9, 'error': 0.25}],
       'measured': {'packetsPerSecond': 1e6, 'bitsPerSecond': 4e9}, 'warnings': ['it is short']}""";

  private static final String STUDY =
      """
      {'kind': 'cards', 'source': 'distribution', 'flows': 9, 'seed': 7, 'load': 0.7,
       'gains': {'hash': 2, 'roundRobin': 2, 'leastLoaded': 2, 'mean': 2},
       'series': [{'strategy': 'least<&Loaded', 'points': [
         {'size': 1, 'bitsPerSecond': 1e9, 'utilisation': 1, 'p99Seconds': 0.002, 'reorderBytes': 0},
         {'size': 4, 'bitsPerSecond': 1e10, 'utilisation': 0.5, 'p99Seconds': 0.002, 'reorderBytes': 0}]}]}""";

  @BeforeEach
  void oneDevice() {
    asOperator();
    on("GET /devices?limit=2", 200, "{'items': [{'name': 'edge'}]}");
    on("GET /devices/edge", 200, "{}");
  }

  @Test
  void theOnlyDeviceIsCalibratedIfNeedBeAndGetsTheCapture() throws Exception {
    on("POST /devices/edge/calibration", 200, "{}");
    on("POST /devices/edge/plan?cores=2", 200, FORECAST);
    Path capture = Files.writeString(folder.resolve("a.pcap"), "frames");

    Run run = run("plan --cores 2 -r " + capture);

    assertThat(writes()).extracting(Seen::body).containsExactly("", "frames");
    assertThat(run.err()).contains("calibrating", "warning: it is short");
    assertThat(run.out())
        .isEqualTo(
            """
            Traffic  1000 packets from the capture, of 500 bytes with 400 of inspected payload
            Shares   TCP SYN 25.0%, later TCP 75.0%

            Top rate on 2 cores
            MODEL       PACKETS      BITS      ERROR
            types       1.25 Mpkt/s  5 Gbit/s  +25.0%
            (measured)  1 Mpkt/s     4 Gbit/s  -
            """);
  }

  @Test
  void aSimulationSaysThatItIsOneInTheTableAndInEachPlot() throws Exception {
    on("GET /devices/edge/calibration", 200, "{}");
    on("POST /devices/edge/scale-out?kind=cards&seed=7", 200, STUDY);
    Path plots = folder.resolve("plots");

    Run run = run("plan scale-out edge --cards --seed 7 --plots " + plots);

    assertThat(run.out()).startsWith("SIMULATED").contains("least loaded  10 Gbit/s   50%");
    for (String name : "throughput utilisation latency reorder".split(" ", -1)) {
      Path file = plots.resolve("cards-" + name + ".svg");
      Document svg = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(file.toFile());
      assertThat(svg.getElementsByTagName("title").item(0).getTextContent())
          .startsWith("Simulated");
      assertThat(file).content().doesNotContain("NaN", "Infinity");
    }
    // From the bottom left of its axes to their top right.
    assertThat(plots.resolve("cards-throughput.svg")).content().contains("84.0,284.0 458.0,66.0");
  }

  @ParameterizedTest
  @CsvSource({
    "plan -r missing.pcap, cannot read the file missing.pcap",
    "plan -r a.pcap --since 1h, --since is for the device's counters",
    "plan scale-out -r a.pcap --concurrent 5, in place of a capture",
    "plan -r a.pcap scale-out, options after scale-out",
    "plan --cores 4 calibrate, options after calibrate"
  })
  void aWrongCommandLineSendsNothing(String words, String why) {
    Run run = run(words);

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains(why);
    assertThat(writes()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"0, 0 s", "999.6, 1 ks", "0.0012345, 1.23 ms", "2.5e-9, 2.5 ns", "5e15, 5000 Ts"})
  void aFigureHasThreeDigitsAndAPrefix(double value, String shown) {
    assertThat(Figures.of(value, "s")).isEqualTo(shown);
  }
}
