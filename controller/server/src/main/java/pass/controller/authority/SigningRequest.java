package pass.controller.authority;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentVerifierProviderBuilder;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;
import org.bouncycastle.pkcs.PKCSException;
import pass.controller.protocol.Fault;
import pass.controller.web.Hashes;

/** A key whose holder has signed for it. Whatever else the request asks for is ignored. */
public record SigningRequest(PublicKey key) {
  /** Ample for P-256, and too short to nest deeply enough to harm the parser. */
  private static final int PEM_LENGTH = 2048;

  public static SigningRequest read(String pem) {
    if (pem.length() > PEM_LENGTH) {
      throw Fault.malformed("csr", "longer than " + PEM_LENGTH + " characters");
    }
    PublicKey key;
    boolean signed;
    try {
      var request = new PKCS10CertificationRequest(Pem.der(pem));
      var info = request.getSubjectPublicKeyInfo();
      if (!SECObjectIdentifiers.secp256r1.equals(info.getAlgorithm().getParameters())) {
        throw Fault.malformed("csr", "the key must be on the curve P-256");
      }
      key = KeyFactory.getInstance("EC").generatePublic(new X509EncodedKeySpec(info.getEncoded()));
      signed = request.isSignatureValid(new JcaContentVerifierProviderBuilder().build(key));
    } catch (Fault fault) {
      throw fault;
    } catch (IOException
        | GeneralSecurityException
        | OperatorCreationException
        | PKCSException
        | RuntimeException e) {
      throw Fault.malformed("csr", "not a PKCS #10 request in PEM");
    }
    if (!signed) {
      throw Fault.malformed("csr", "not signed by its own key");
    }
    return new SigningRequest(key);
  }

  public String keyHash() {
    return Hashes.sha256(Pem.write("PUBLIC KEY", key.getEncoded()));
  }
}
