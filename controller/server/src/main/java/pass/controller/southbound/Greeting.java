package pass.controller.southbound;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.handler.timeout.IdleStateHandler;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;
import pass.controller.devices.Link;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Fault;
import pass.controller.protocol.Frame;
import pass.controller.protocol.FrameDecoder;
import pass.controller.protocol.Limits;
import pass.controller.protocol.Message;

/** A connection up to {@code enrolled}, or up to {@code welcome}, when a session takes over. */
final class Greeting extends SimpleChannelInboundHandler<Frame> {
  private record Admission(Link link, Bodies.Welcome welcome) {}

  private final Channel channel;
  private final Connection connection;
  private final Services services;
  private final Executor workers;
  private final Runnable known;
  private final Future<?> deadline;
  private @Nullable X509Certificate certificate;
  private boolean asked;

  /** {@code known} runs once the peer has turned out to be a device. */
  Greeting(Channel channel, Services services, Executor workers, Runnable known) {
    this.channel = channel;
    this.services = services;
    this.workers = workers;
    this.known = known;
    connection = new Connection(channel, services.meters());
    Runnable giveUp = () -> connection.fail(new IOException("no enrol or hello in time"));
    deadline = channel.eventLoop().schedule(giveUp, services.timing().greeting(), SECONDS);
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof SslHandshakeCompletionEvent handshake && handshake.isSuccess()) {
      try {
        var tls = channel.pipeline().get(SslHandler.class).engine().getSession();
        certificate = (X509Certificate) tls.getPeerCertificates()[0];
        channel.pipeline().get(FrameDecoder.class).authenticated();
      } catch (SSLPeerUnverifiedException e) {
        certificate = null; // It may still enrol.
      }
    }
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, Frame frame) {
    Message message = frame.message();
    if (!connection.isOpen() || message == Message.PING || message == Message.UNKNOWN) {
      return;
    }
    if (message == Message.ERROR && certificate != null) {
      connection.leftWith(frame.as(Bodies.Failure.class));
      return;
    }
    if (asked || (message != Message.ENROL && message != Message.HELLO)) {
      throw Fault.malformed(message, "only one enrol or hello may come before welcome");
    }
    if (!frame.as(Bodies.Offer.class).versions().contains(Limits.VERSION)) {
      throw new Fault(Fault.Code.VERSION, "this controller speaks version " + Limits.VERSION);
    }
    asked = true;
    deadline.cancel(false);
    if (message == Message.ENROL) {
      enrol(frame.as(Bodies.Enrol.class));
    } else {
      greet(frame.as(Bodies.Hello.class));
    }
  }

  private void enrol(Bodies.Enrol request) {
    connection.after(
        CompletableFuture.supplyAsync(
            () -> services.enrolments().enrol(request, connection.address()), workers),
        enrolled -> connection.sendLast(Message.ENROLLED, enrolled));
  }

  private void greet(Bodies.Hello hello) {
    if (certificate == null) {
      throw new Fault(Fault.Code.TOKEN, "hello needs a certificate: enrol with a token first");
    }
    connection.after(
        services
            .presence()
            .connect(certificate, hello, connection)
            .thenApplyAsync(link -> admit(link, hello), workers),
        admission -> welcome(admission, hello));
  }

  private Admission admit(Link link, Bodies.Hello hello) {
    channel.closeFuture().addListener(closed -> link.close());
    // The agent may come from a replica that heard of a change before this one.
    services.follower().reach(hello.revision());
    return new Admission(
        link,
        new Bodies.Welcome(
            Limits.VERSION,
            link.device(),
            link.name(),
            services.follower().history(),
            services.timing().heartbeat(),
            services.alerts().stored(link.name(), hello.spool()),
            services.counters().counted(link.device(), hello.spool())));
  }

  private void welcome(Admission admission, Bodies.Hello hello) {
    known.run();
    connection.identify(admission.link().name());
    long heartbeat = services.timing().heartbeat();
    var session = new Session(channel, connection, admission.link(), hello, services, workers);
    channel
        .pipeline()
        .addFirst(new IdleStateHandler(Limits.SILENT_HEARTBEATS * heartbeat, heartbeat, 0, SECONDS))
        .replace(this, "session", session);
    session.start(admission.welcome());
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    connection.fail(failure);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    deadline.cancel(false);
  }
}
