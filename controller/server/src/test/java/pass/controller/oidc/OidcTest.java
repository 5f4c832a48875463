package pass.controller.oidc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import pass.controller.support.Api;
import pass.controller.support.TestController;
import pass.controller.support.TestController.TestTenant;
import pass.controller.support.Vendor;
import pass.controller.web.Json;

class OidcTest {
  private static HttpServer server;
  private static String issuer;
  private static ECKey key;
  private static TestController controller;
  private static TestTenant acme;

  @BeforeAll
  static void serveAnIssuer() throws Exception {
    key = new ECKeyGenerator(Curve.P_256).keyID("one").generate();
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    issuer = "http://127.0.0.1:" + server.getAddress().getPort();
    serve(
        "/.well-known/openid-configuration",
        Json.text(Map.of("issuer", issuer, "jwks_uri", issuer + "/keys")));
    serve("/keys", new JWKSet(key).toString());
    server.start();
    controller =
        TestController.start(
            Vendor.SQLITE,
            "--oidc-issuer=" + issuer,
            "--oidc-audience=pass",
            "--oidc-role-claim=/realm/roles");
    acme = controller.newTenant();
  }

  @AfterAll
  static void stop() {
    server.stop(0);
    controller.close();
  }

  @Test
  void claimsGiveTheRoleAndTheTenant() throws JOSEException {
    Api admin = signed(key, claims("admin", acme.name()));

    admin.put(acme.path("/policies/web"), "chain: []").expect(201);
    admin.get("/tenants").expect(403);
    assertThat(admin.get(acme.path("/audit")).at("/items/0/actor")).isEqualTo("someone (oidc)");
    signed(key, claims("viewer", acme.name())).delete(acme.path("/policies/web")).expect(403);
    signed(key, claims("viewer", "*")).get("/tenants").expect(200);
    assertThat(signed(key, claims("operator", null)).get("/me").at("/role")).isEqualTo("operator");
  }

  @Test
  void claimsThatDoNotFitGiveNothing() throws JOSEException {
    signed(key, claims("viewer", null)).get("/me").expect(403);
    signed(key, claims("admin", "*")).get("/me").expect(403);
    signed(key, claims("operator", acme.name())).get("/me").expect(403);
    signed(key, claims("guest", acme.name())).get("/me").expect(403);
  }

  @Test
  void aTokenForAnotherPlaceOrTimeIsRefused() throws JOSEException {
    Date past = Date.from(Instant.now().minusSeconds(3600));

    signed(key, claims("operator", null).audience("other")).get("/me").expect(401);
    signed(key, claims("operator", null).issuer(issuer + "/other")).get("/me").expect(401);
    signed(key, claims("operator", null).expirationTime(past)).get("/me").expect(401);
    signed(key, claims("operator", null).expirationTime(null)).get("/me").expect(401);
    signed(key, claims("admin", acme.name()).issueTime(past)).get("/me").expect(401);
    signed(new ECKeyGenerator(Curve.P_256).keyID("one").generate(), claims("operator", null))
        .get("/me")
        .expect(401);
    controller
        .api(new PlainJWT(claims("operator", null).build()).serialize())
        .get("/me")
        .expect(401);
  }

  private static JWTClaimsSet.Builder claims(String role, @Nullable String tenant) {
    return new JWTClaimsSet.Builder()
        .issuer(issuer)
        .audience("pass")
        .subject("someone")
        .issueTime(Date.from(Instant.now()))
        .expirationTime(Date.from(Instant.now().plusSeconds(600)))
        .claim("realm", Map.of("roles", List.of("staff", role)))
        .claim("pass_tenant", tenant);
  }

  private static Api signed(ECKey with, JWTClaimsSet.Builder claims) throws JOSEException {
    var token =
        new SignedJWT(
            new JWSHeader.Builder(JWSAlgorithm.ES256).keyID(with.getKeyID()).build(),
            claims.build());
    token.sign(new ECDSASigner(with));
    return controller.api(token.serialize());
  }

  private static void serve(String path, String json) {
    server.createContext(
        path,
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(json.getBytes(UTF_8));
          exchange.close();
        });
  }
}
