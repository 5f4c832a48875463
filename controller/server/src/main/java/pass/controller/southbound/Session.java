package pass.controller.southbound;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.timeout.IdleState;
import io.netty.handler.timeout.IdleStateEvent;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import pass.controller.counters.Report;
import pass.controller.devices.Link;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Fault;
import pass.controller.protocol.Frame;
import pass.controller.protocol.FrameDecoder;
import pass.controller.protocol.Message;
import pass.controller.protocol.SealedFrame;

/** A device's connection from {@code welcome} on. */
final class Session extends ChannelInboundHandlerAdapter {
  private final Connection connection;
  private final Link link;
  private final String spool;
  private final Services services;
  private final Executor workers;
  private final FrameDecoder decoder;
  private final Mirror mirror;
  private final Pusher pusher;
  private final Fetches fetches;
  private final AlertWindow alerts;
  private final Runnable onChange = this::changed;
  private final Set<Message> unanswered = EnumSet.noneOf(Message.class);

  Session(
      Channel channel,
      Connection connection,
      Link link,
      Bodies.Hello hello,
      Services services,
      Executor workers) {
    this.connection = connection;
    this.link = link;
    spool = hello.spool();
    this.services = services;
    this.workers = workers;
    decoder = channel.pipeline().get(FrameDecoder.class);
    mirror = services.follower().mirror();
    pusher =
        new Pusher(
            connection, link, mirror, services.meters(), hello.features().contains("datasets"));
    fetches = new Fetches(connection, link, mirror, services.ruleParts());
    alerts =
        new AlertWindow(
            connection, services.alerts(), link.name(), spool, () -> decoder.resume(channel));
  }

  void start(Bodies.Welcome welcome) {
    decoder.welcomed(alerts);
    connection.send(Message.WELCOME, welcome);
    services.follower().subscribe(onChange);
    push();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object read) {
    if (read instanceof SealedFrame sealed) {
      alerts.receive(sealed);
    } else if (connection.isOpen()) {
      handle((Frame) read);
    }
  }

  private void handle(Frame frame) {
    switch (frame.message()) {
      case APPLIED -> pusher.applied(frame.as(Bodies.Applied.class));
      case FETCH -> fetches.fetch(frame.as(Bodies.Digest.class));
      case STATES -> link.functionStates(frame.as(Bodies.States.class));
      case DELTAS -> answer(Message.DELTAS, Message.COUNTED, () -> count(frame));
      case RENEW -> answer(Message.RENEW, Message.RENEWED, () -> renew(frame));
      case ERROR -> connection.leftWith(frame.as(Bodies.Failure.class));
      case PING, UNKNOWN -> {}
      default -> throw Fault.malformed(frame.message(), "an agent does not send it in a session");
    }
  }

  private void answer(Message request, Message reply, Supplier<CompletableFuture<?>> work) {
    if (!unanswered.add(request)) {
      throw Fault.malformed(request, "the one before is still unanswered");
    }
    connection.after(
        work.get(),
        body -> {
          unanswered.remove(request);
          connection.send(reply, body);
        });
  }

  private CompletableFuture<Bodies.Receipt> count(Frame frame) {
    var deltas = frame.as(Bodies.Deltas.class);
    Placements placements = mirror.placements();
    var report = new Report(link.device(), spool, deltas, uid -> placements.isOn(uid, link.name()));
    return services.counters().add(report).thenApply(done -> new Bodies.Receipt(deltas.number()));
  }

  private CompletableFuture<Bodies.Renewed> renew(Frame frame) {
    var request = frame.as(Bodies.Renew.class);
    return CompletableFuture.supplyAsync(() -> services.enrolments().renew(link, request), workers);
  }

  private void changed() {
    connection.run(this::push);
  }

  private void push() {
    if (!mirror.equals(services.follower().mirror())) {
      throw new Fault(Fault.Code.BUSY, "the controller's database has gone back in time");
    }
    pusher.push();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof IdleStateEvent idle) {
      if (idle.state() == IdleState.WRITER_IDLE) {
        connection.send(Message.PING, Map.of());
      } else if (!decoder.isHeld()) {
        connection.fail(new IOException("silent for three heartbeats"));
      }
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    connection.fail(failure);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    services.follower().unsubscribe(onChange);
    alerts.close();
  }
}
