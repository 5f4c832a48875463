package pass.controller.console;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.io.Resource;
import org.springframework.http.CacheControl;
import org.springframework.stereotype.Component;
import org.springframework.util.DigestUtils;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.ResourceHandlerRegistry;
import org.springframework.web.servlet.config.annotation.ViewControllerRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.resource.EncodedResourceResolver;

/** The files that controller/console has built into the jar, under /console/. */
@Component
final class ConsoleFiles implements WebMvcConfigurer, HandlerInterceptor {
  private static final String ALL = "/console/**";

  /** Trusted Types, with no policy allowed, leave a script no way to turn text into markup. */
  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  private final Map<String, String> etags = new ConcurrentHashMap<>();

  @Override
  public void addViewControllers(ViewControllerRegistry registry) {
    registry.addRedirectViewController("/", "/console/");
    registry.addRedirectViewController("/console", "/console/");
    registry.addViewController("/console/").setViewName("forward:/console/index.html");
  }

  // By content, since every release's files bear the same date in the jar.
  @Override
  public void addResourceHandlers(ResourceHandlerRegistry registry) {
    registry
        .addResourceHandler(ALL)
        .addResourceLocations("classpath:/console/")
        .setCacheControl(CacheControl.noCache())
        .setUseLastModified(false)
        .setEtagGenerator(file -> etags.computeIfAbsent(file.getFilename(), name -> etag(file)))
        .resourceChain(false)
        .addResolver(new EncodedResourceResolver());
  }

  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    registry.addInterceptor(this).addPathPatterns(ALL);
  }

  @Override
  public boolean preHandle(HttpServletRequest request, HttpServletResponse reply, Object handler) {
    reply.setHeader("Content-Security-Policy", CONTENT_SECURITY_POLICY);
    reply.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    reply.setHeader("Referrer-Policy", "no-referrer");
    return true;
  }

  /** Weak, since it stands for the file both plain and compressed. */
  private static String etag(Resource file) {
    try (InputStream in = file.getInputStream()) {
      return "W/\"" + DigestUtils.md5DigestAsHex(in) + '"';
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
