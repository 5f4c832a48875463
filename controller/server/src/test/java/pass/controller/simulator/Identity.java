package pass.controller.simulator;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;
import org.jspecify.annotations.Nullable;
import pass.controller.authority.Pem;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Message;

/** A device's key, the fingerprint of the authority that it trusts, and its certificate if any. */
public record Identity(KeyPair keys, String fingerprint, @Nullable String certificate) {
  public static Identity stranger(String token) throws GeneralSecurityException {
    var generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    return new Identity(generator.generateKeyPair(), token.split("\\.", -1)[2], null);
  }

  public Identity enrol(InetSocketAddress controller, String token)
      throws IOException, GeneralSecurityException {
    try (var peer = new Peer(controller, this)) {
      peer.send(Message.ENROL, new Bodies.Enrol(List.of(1), token.split("\\.", -1)[1], csr()));
      return with(peer.expect(Message.ENROLLED).as(Bodies.Enrolled.class).certificate());
    }
  }

  public Identity with(String newCertificate) {
    return new Identity(keys, fingerprint, newCertificate);
  }

  public String csr() throws IOException, GeneralSecurityException {
    try {
      return Pem.write(
          "CERTIFICATE REQUEST",
          new JcaPKCS10CertificationRequestBuilder(new X500Name("CN=any"), keys.getPublic())
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
              .getEncoded());
    } catch (OperatorCreationException e) {
      throw new GeneralSecurityException(e);
    }
  }

  SSLContext tls() throws IOException, GeneralSecurityException {
    var context = SSLContext.getInstance("TLSv1.3");
    context.init(keyManagers(), new TrustManager[] {new Pinned(fingerprint)}, null);
    return context;
  }

  private KeyManager[] keyManagers() throws IOException, GeneralSecurityException {
    var store = KeyStore.getInstance("JKS");
    store.load(null);
    char[] password = {};
    if (certificate != null) {
      Certificate[] chain = {Pem.certificate(certificate)};
      store.setKeyEntry("device", keys.getPrivate(), password, chain);
    }
    var factory = KeyManagerFactory.getInstance("SunX509");
    factory.init(store, password);
    return factory.getKeyManagers();
  }

  private record Pinned(String fingerprint) implements X509TrustManager {
    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      try {
        chain[0].verify(chain[1].getPublicKey());
        if (!Pem.fingerprint(chain[1]).equals(fingerprint)) {
          throw new CertificateException("another authority");
        }
      } catch (GeneralSecurityException e) {
        throw new CertificateException(e);
      }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      throw new CertificateException("an agent serves nobody");
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
