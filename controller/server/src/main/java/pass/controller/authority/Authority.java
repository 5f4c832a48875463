package pass.controller.authority;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import javax.net.ssl.SSLException;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * The one authority that all replicas share through the database.
 *
 * <p>A device's certificate carries a <i>credential</i>: a random name that the device's row holds
 * for as long as the certificate may speak for it. So revoking needs no list, and no certificate
 * fits a later device of the same name.
 */
@Component
public class Authority {
  private static final Duration DEVICE_LIFE = Duration.ofDays(365);

  /** A device's certificate starts this much early, for replicas whose clocks are behind. */
  private static final Duration CLOCK_SLACK = Duration.ofDays(1);

  public record Issued(String pem, Instant expires) {}

  private record Stored(String privateKey, String certificate) {}

  private final Signer signer;
  private final X509Certificate certificate;
  private final String pem;
  private final String fingerprint;

  Authority(JdbcClient jdbc) throws GeneralSecurityException {
    Stored stored = loadOrCreate(jdbc);
    pem = stored.certificate();
    certificate = Pem.certificate(pem);
    fingerprint = Pem.fingerprint(certificate);
    signer =
        new Signer(new KeyPair(certificate.getPublicKey(), Pem.privateKey(stored.privateKey())));
  }

  /** Of replicas that start at once, the first to insert wins, and all read what it made. */
  private static Stored loadOrCreate(JdbcClient jdbc) throws GeneralSecurityException {
    var read = jdbc.sql("SELECT private_key, certificate FROM authority").query(Stored.class);
    if (read.optional().isEmpty()) {
      KeyPair keys = Signer.newKeys();
      jdbc.sql("INSERT INTO authority VALUES (1, ?, ?) ON CONFLICT DO NOTHING")
          .param(Pem.write("PRIVATE KEY", keys.getPrivate().getEncoded()))
          .param(Pem.write(new Signer(keys).signItself(Signer.Life.ENDLESS)))
          .update();
    }
    return read.single();
  }

  public String pem() {
    return pem;
  }

  public String enrolmentToken(String secret) {
    return "pass1." + secret + "." + fingerprint;
  }

  public Issued issue(String device, String credential, SigningRequest request) {
    X500Name subject =
        new X500NameBuilder().addRDN(BCStyle.UID, credential).addRDN(BCStyle.CN, device).build();
    Instant now = Instant.now();
    var life = new Signer.Life(now.minus(CLOCK_SLACK), now.plus(DEVICE_LIFE));
    try {
      return new Issued(
          Pem.write(signer.sign(subject, request.key(), KeyPurposeId.id_kp_clientAuth, life)),
          life.end());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("cannot sign a certificate for " + device, e);
    }
  }

  /** Of a certificate that TLS has verified. */
  public static String credential(X509Certificate device) {
    X500Name subject = X500Name.getInstance(device.getSubjectX500Principal().getEncoded());
    return subject.getRDNs(BCStyle.UID)[0].getFirst().getValue().toString();
  }

  /** TLS with a fresh key, which never leaves this process. A client may come to enrol. */
  public SslContext serverTls() throws GeneralSecurityException, SSLException {
    KeyPair keys = Signer.newKeys();
    X509Certificate own =
        signer.sign(
            new X500Name("CN=PASS controller"),
            keys.getPublic(),
            KeyPurposeId.id_kp_serverAuth,
            Signer.Life.ENDLESS);
    return SslContextBuilder.forServer(keys.getPrivate(), own, certificate)
        .sslProvider(SslProvider.JDK)
        .protocols("TLSv1.3")
        .trustManager(certificate)
        .clientAuth(ClientAuth.OPTIONAL)
        .build();
  }
}
