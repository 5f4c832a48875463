package pass.controller.southbound;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pass.controller.devices.Line;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Fault;
import pass.controller.protocol.Message;
import pass.controller.protocol.Payload;
import pass.controller.web.Outage;

/** Sends on a channel, brings work back to its event loop, and ends it with a reason. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the channel.
final class Connection implements Line {
  private static final Logger log = LoggerFactory.getLogger(Connection.class);

  /** More than two of the largest frames: only an agent that asks and never reads gets here. */
  private static final long MOST_UNSENT_BYTES = 10 << 20;

  private static final long LINGER_SECONDS = 2;

  private final Channel channel;
  private final Meters meters;
  private final InetSocketAddress address;
  private String who;
  private volatile boolean ending;

  Connection(Channel channel, Meters meters) {
    this.channel = channel;
    this.meters = meters;
    address = (InetSocketAddress) channel.remoteAddress();
    who = address();
  }

  @Override
  public String address() {
    return address.getAddress().getHostAddress();
  }

  void identify(String device) {
    who = "device " + device + " at " + address();
  }

  @Override
  public boolean isOpen() {
    return !ending && channel.isActive();
  }

  ByteBuf buffer() {
    return channel.alloc().buffer();
  }

  void send(Message message, Object body) {
    if (isOpen() && channel.bytesBeforeWritable() > MOST_UNSENT_BYTES) {
      fail(new Fault(Fault.Code.BUSY, "the agent does not read its replies"));
    } else if (isOpen()) {
      channel.writeAndFlush(Payload.of(body).writeFrame(message, buffer()));
    }
  }

  /** Runs {@code next} once the socket has taken the bytes. */
  void write(ByteBuf bytes, Runnable next) {
    channel
        .writeAndFlush(bytes)
        .addListener(
            written -> {
              if (written.isSuccess()) {
                run(next);
              } else {
                channel.close();
              }
            });
  }

  /** From any thread. Does nothing once the connection is ending. */
  void run(Runnable step) {
    runEvenIfClosed(
        () -> {
          if (isOpen()) {
            step.run();
          }
        });
  }

  void runEvenIfClosed(Runnable step) {
    Runnable guarded =
        () -> {
          try {
            step.run();
          } catch (RuntimeException e) {
            fail(e);
          }
        };
    try {
      channel.eventLoop().execute(guarded);
    } catch (RejectedExecutionException e) {
      log.debug("{}: the server has stopped", who);
    }
  }

  <T> void after(CompletionStage<T> work, Consumer<T> step) {
    work.whenComplete(
        (result, failure) ->
            run(failure == null ? () -> step.accept(result) : () -> fail(failure)));
  }

  @Override
  public void end(Fault reason) {
    run(() -> fail(reason));
  }

  void fail(Throwable failure) {
    if (ending) {
      return;
    }
    if (failure instanceof CompletionException || failure instanceof DecoderException) {
      fail(failure.getCause() == null ? new IOException(failure) : failure.getCause());
    } else if (failure instanceof Fault fault) {
      meters.refused(fault.body().code());
      log.info("{} is turned away: {}", who, oneLine(fault.getMessage()));
      sendLast(Message.ERROR, fault.body());
    } else if (failure instanceof IOException) {
      log.debug("{} is lost: {}", who, oneLine(failure.toString()));
      ending = true;
      cut();
    } else if (Outage.of(failure).isPresent()) {
      fail(new Fault(Fault.Code.BUSY, "at the controller, " + Outage.of(failure).get().words));
    } else {
      log.warn("{} cannot be served", who, failure);
      fail(new Fault(Fault.Code.BUSY, "the controller has failed, and its log says why"));
    }
  }

  void leftWith(Bodies.Failure error) {
    log.warn("{} leaves: {}", who, oneLine(error.code() + ": " + error.message()));
    ending = true;
    channel.close();
  }

  void sendLast(Message message, Object body) {
    ending = true;
    channel
        .writeAndFlush(Payload.of(body).writeFrame(message, buffer()))
        .addListener(written -> channel.close());
    channel.eventLoop().schedule(this::cut, LINGER_SECONDS, TimeUnit.SECONDS);
  }

  /** Closes beneath TLS, whose farewell a peer that is gone would never take. */
  private void cut() {
    if (channel.isOpen()) {
      channel.pipeline().firstContext().close();
    }
  }

  private static String oneLine(String text) {
    return text.substring(0, Math.min(text.length(), 300)).replaceAll("\\p{Cc}", "?");
  }
}
