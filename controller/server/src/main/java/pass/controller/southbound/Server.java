package pass.controller.southbound;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;
import pass.controller.authority.Authority;
import pass.controller.protocol.FrameDecoder;
import pass.controller.settings.Flags;
import pass.controller.threads.Threads;

/** Listens for agents. */
@Component
@SuppressWarnings("FutureReturnValueIgnored")
final class Server implements SmartLifecycle {
  private static final int MOST_STRANGERS = 2048;
  private static final int MOST_STRANGERS_FROM_ONE_ADDRESS = 512;

  /** Bounds the rule text in the kernel that a policy has to wait behind. */
  private static final int SEND_BUFFER_BYTES = 256 << 10;

  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private final Strangers strangers =
      new Strangers(MOST_STRANGERS, MOST_STRANGERS_FROM_ONE_ADDRESS);

  private final Handshakes handshakes = new Handshakes(Math.max(1, CORES / 2));
  private final ExecutorService workers = Threads.pool("greeting", 4);
  private final InetSocketAddress address;
  private final SslContext tls;
  private final Services services;
  private volatile @Nullable EventLoopGroup loops;

  Server(Flags flags, Authority authority, Services services)
      throws GeneralSecurityException, SSLException {
    address = flags.southbound;
    tls = authority.serverTls();
    this.services = services;
  }

  @Override
  public void start() {
    loops =
        new MultiThreadIoEventLoopGroup(
            Math.min(CORES, 8), Threads.named("southbound"), NioIoHandler.newFactory());
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loops)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.SO_REUSEADDR, true)
            .childOption(ChannelOption.TCP_NODELAY, true)
            .childOption(ChannelOption.SO_SNDBUF, SEND_BUFFER_BYTES)
            .childHandler(
                new ChannelInitializer<SocketChannel>() {
                  @Override
                  protected void initChannel(SocketChannel channel) {
                    accept(channel);
                  }
                })
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      stop();
      throw new IllegalStateException(
          "cannot listen for agents on %s:%d (--southbound): %s"
              .formatted(address.getHostString(), address.getPort(), bound.cause().getMessage()));
    }
  }

  private void accept(SocketChannel channel) {
    InetAddress from = channel.remoteAddress().getAddress();
    if (!strangers.enter(from)) {
      services.meters().refused("busy");
      channel.close();
      return;
    }
    var noStranger = new CompletableFuture<Void>();
    noStranger.thenRun(() -> strangers.leave(from));
    channel.closeFuture().addListener(closed -> noStranger.complete(null));
    SslHandler encryption = tls.newHandler(channel.alloc(), handshakes.executorFor(channel));
    encryption.setHandshakeTimeoutMillis(0); // The greeting's deadline covers it.
    var greeting = new Greeting(channel, services, workers, () -> noStranger.complete(null));
    channel.pipeline().addLast(encryption, new FrameDecoder(), greeting);
  }

  @Override
  public void stop() {
    EventLoopGroup running = loops;
    loops = null;
    if (running != null) {
      running.shutdownGracefully(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
    }
    handshakes.close();
    Threads.finish(workers);
  }

  @Override
  public boolean isRunning() {
    return loops != null;
  }
}
