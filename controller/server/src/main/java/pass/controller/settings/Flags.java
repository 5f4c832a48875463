package pass.controller.settings;

import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line. */
@Command(
    name = "pass-controller",
    version = "pass-controller 0.1.0",
    description = "Holds the tenants' policies, rules and alerts, and keeps devices in step.",
    mixinStandardHelpOptions = true,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100)
public final class Flags {
  @Option(names = "--data", paramLabel = "DIR", description = "Where to keep data (./pass-data).")
  public Path data = Path.of("pass-data");

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      converter = HostAndPort.class,
      description = "Where to serve the API (127.0.0.1:8080).")
  public InetSocketAddress listen = new HostAndPort().convert("127.0.0.1:8080");

  @Option(
      names = "--southbound",
      paramLabel = "HOST:PORT",
      converter = HostAndPort.class,
      description = "Where agents connect (127.0.0.1:7443).")
  public InetSocketAddress southbound = new HostAndPort().convert("127.0.0.1:7443");

  @Option(
      names = "--database",
      paramLabel = "JDBC-URL",
      defaultValue = "${env:PASS_DATABASE}",
      description = "A PostgreSQL database, in place of SQLite under --data (or PASS_DATABASE).")
  public @Nullable String database;

  @Option(names = "--kafka", paramLabel = "SERVERS", description = "Also send alerts to Kafka.")
  public @Nullable String kafka;

  @Option(names = "--kafka-topic", paramLabel = "NAME", description = "Its topic (pass.alerts).")
  public String kafkaTopic = "pass.alerts";

  @Option(
      names = "--kafka-properties",
      paramLabel = "FILE",
      description = "Further properties of the producer, such as for TLS and SASL.")
  public @Nullable Path kafkaProperties;

  @Option(names = "--alert-days", paramLabel = "N", description = "How long alerts are kept (30).")
  public int alertDays = 30;

  @Option(
      names = "--alert-share",
      paramLabel = "MIB",
      description = "The space for each tenant's alerts (1024).")
  public int alertShare = 1024;

  @Option(
      names = "--alert-space",
      paramLabel = "MIB",
      description = "The space for all alerts together (no limit).")
  public @Nullable Integer alertSpace;

  @Option(names = "--tls-cert", paramLabel = "PEM", description = "Serve the API over TLS.")
  public @Nullable Path tlsCertificate;

  @Option(names = "--tls-key", paramLabel = "PEM", description = "The key of --tls-cert.")
  public @Nullable Path tlsKey;

  @Option(names = "--oidc-issuer", paramLabel = "URL", description = "Accept this issuer's tokens.")
  public @Nullable URI oidcIssuer;

  @Option(names = "--oidc-audience", paramLabel = "NAME", description = "The aud they must have.")
  public @Nullable String oidcAudience;

  @Option(
      names = "--oidc-role-claim",
      paramLabel = "CLAIM",
      description = "The claim with the role (pass_role).")
  public String oidcRoleClaim = "pass_role";

  @Option(
      names = "--oidc-tenant-claim",
      paramLabel = "CLAIM",
      description = "The claim with the tenant's name (pass_tenant).")
  public String oidcTenantClaim = "pass_tenant";

  @Option(
      names = "--rate-limit",
      paramLabel = "N",
      description = "Requests a second for each tenant (200); 0 for no limit.")
  public int rateLimit = 200;

  @Option(
      names = "--what-if-runs",
      paramLabel = "N",
      description = "How many what-ifs run at once (half the cores, at most 4).")
  public int whatIfRuns = Math.max(1, Math.min(4, Runtime.getRuntime().availableProcessors() / 2));

  @Option(
      names = "--what-if-seconds",
      paramLabel = "N",
      description = "The CPU time of each (30). Its wall time is twice that.")
  public int whatIfSeconds = 30;

  @Option(names = "--what-if-memory", paramLabel = "MIB", description = "Its memory (1024).")
  public int whatIfMemory = 1024;

  @Option(names = "--what-if-upload", paramLabel = "MIB", description = "Its capture (64).")
  public int whatIfUpload = 64;

  @Option(
      names = "--agent",
      paramLabel = "PATH",
      defaultValue = "${env:PASS_AGENT}",
      description = "The pass-agent that checks policies (beside this program, or on the PATH).")
  public @Nullable Path agent;

  @Option(
      names = "--engine",
      paramLabel = "PATH",
      defaultValue = "${env:PASS_ENGINE}",
      description = "The pass-engine that checks rules (likewise).")
  public @Nullable Path engine;

  @Option(
      names = "--new-operator-token",
      description = "Print a new operator token and exit. The controller may be running.")
  public boolean newOperatorToken;

  @Option(
      names = "--new-authority",
      description = "Discard the key that signs devices' certificates and exit. All enrol again.")
  public boolean newAuthority;

  @Option(
      names = "--backup",
      paramLabel = "FILE",
      description = "Write all data to a new file and exit. The controller may be running.")
  public @Nullable Path backup;

  @Option(
      names = "--restore",
      paramLabel = "FILE",
      description = "Fill a new --data or --database from a backup and exit.")
  public @Nullable Path restore;

  public Map<String, Object> springProperties() {
    Map<String, Object> properties = new HashMap<>();
    properties.put("server.address", listen.getAddress().getHostAddress());
    properties.put("server.port", listen.getPort());
    // Not whatever application.properties lies in the working directory.
    properties.put("spring.config.location", "classpath:/application.properties");
    if ((tlsCertificate == null) != (tlsKey == null)) {
      throw new IllegalArgumentException("--tls-cert and --tls-key go together");
    }
    if (tlsCertificate != null) {
      properties.put("server.ssl.certificate", "file:" + tlsCertificate.toAbsolutePath());
      properties.put("server.ssl.certificate-private-key", "file:" + tlsKey.toAbsolutePath());
    }
    return properties;
  }

  public String url(int port) {
    String host = listen.getHostString();
    return "%s://%s:%d"
        .formatted(
            tlsKey == null ? "http" : "https", host.contains(":") ? "[" + host + "]" : host, port);
  }
}
