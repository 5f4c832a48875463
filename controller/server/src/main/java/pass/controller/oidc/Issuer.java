package pass.controller.oidc;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.RateLimitReachedException;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.DefaultJOSEObjectTypeVerifier;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import com.nimbusds.jose.util.ResourceRetriever;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import com.nimbusds.jwt.proc.DefaultJWTProcessor;
import java.io.IOException;
import java.net.URI;
import java.text.ParseException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import pass.controller.web.Json;
import pass.controller.web.Problem;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** An OIDC issuer. It is first asked when a token comes, so the controller starts without it. */
final class Issuer {
  private static final Logger log = LoggerFactory.getLogger(Issuer.class);
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(5);
  private static final Pattern LOOPBACK = Pattern.compile("localhost|127(\\.\\d+){3}|\\[::1]");

  private final ResourceRetriever http = new DefaultResourceRetriever(3000, 3000, 1 << 20);
  private final String url;
  private final String audience;
  private @Nullable DefaultJWTProcessor<SecurityContext> processor;
  private long nextTry = System.nanoTime();

  Issuer(URI url, String audience) {
    this.url = checkSecure(url).toString();
    this.audience = audience;
  }

  JWTClaimsSet verify(String token) {
    try {
      SignedJWT parsed = SignedJWT.parse(token);
      return processor().process(parsed, null);
    } catch (RateLimitReachedException e) {
      throw new Problem(HttpStatus.UNAUTHORIZED, "this token's key is not known");
    } catch (KeySourceException e) {
      log.warn("cannot get the keys of {}: {}", url, e.getMessage());
      throw away();
    } catch (ParseException | BadJOSEException | JOSEException e) {
      throw new Problem(HttpStatus.UNAUTHORIZED, "this token is not valid: " + e.getMessage());
    }
  }

  private synchronized DefaultJWTProcessor<SecurityContext> processor() {
    if (processor == null && System.nanoTime() - nextTry >= 0) {
      try {
        processor = processorFor(discoverKeys());
      } catch (IOException | JacksonException | IllegalArgumentException e) {
        log.warn("cannot discover {}: {}", url, e.toString());
        nextTry = System.nanoTime() + PAUSE_AFTER_FAILURE.toNanos();
      }
    }
    if (processor == null) {
      throw away();
    }
    return processor;
  }

  private JWKSource<SecurityContext> discoverKeys() throws IOException {
    URI discovery = URI.create(url.replaceFirst("/$", "") + "/.well-known/openid-configuration");
    JsonNode about = Json.parse(http.retrieveResource(discovery.toURL()).getContent());
    if (!about.path("issuer").asString("").equals(url)) {
      throw new IOException("it calls itself " + about.path("issuer"));
    }
    URI keys = checkSecure(URI.create(about.path("jwks_uri").asString("")));
    return JWKSourceBuilder.create(keys.toURL(), http)
        .refreshAheadCache(false)
        .outageTolerant(true)
        .build();
  }

  private DefaultJWTProcessor<SecurityContext> processorFor(JWKSource<SecurityContext> keys) {
    Set<JWSAlgorithm> algorithms = new HashSet<>(JWSAlgorithm.Family.RSA);
    algorithms.addAll(JWSAlgorithm.Family.EC);
    var made = new DefaultJWTProcessor<SecurityContext>();
    made.setJWSKeySelector(new JWSVerificationKeySelector<>(algorithms, keys));
    made.setJWSTypeVerifier(
        new DefaultJOSEObjectTypeVerifier<>(
            JOSEObjectType.JWT, new JOSEObjectType("at+jwt"), null));
    made.setJWTClaimsSetVerifier(
        new DefaultJWTClaimsVerifier<>(
            audience, new JWTClaimsSet.Builder().issuer(url).build(), Set.of("sub", "exp")));
    return made;
  }

  private static URI checkSecure(URI url) {
    boolean isLocal = url.getHost() != null && LOOPBACK.matcher(url.getHost()).matches();
    if (!"https".equals(url.getScheme()) && !(isLocal && "http".equals(url.getScheme()))) {
      throw new IllegalArgumentException(
          "an OIDC issuer is reached by https, which " + url + " is not");
    }
    return url;
  }

  private static Problem away() {
    return new Problem(HttpStatus.SERVICE_UNAVAILABLE, "the OIDC issuer cannot be reached");
  }
}
