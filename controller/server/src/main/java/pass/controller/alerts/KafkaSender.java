package pass.controller.alerts;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongFunction;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies stored alerts to Kafka in the order of their ids. The position moves only past what the
 * broker has acknowledged, and nothing else waits for this thread.
 */
final class KafkaSender implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaSender.class);
  private static final Duration LEASE = Duration.ofSeconds(15);
  private static final long RENEWAL = LEASE.toNanos() / 3;
  private static final int PAGE = 1000;

  private final Topic topic;
  private final Outlet outlet;
  private final Queries queries;
  private final News news;
  private final LongFunction<String> keyOfTenant;
  private final MeterRegistry meters;
  private final Thread thread = new Thread(this::run, "alerts-to-kafka");
  private volatile boolean isClosed;
  private long heldAt;
  private String trouble;

  KafkaSender(
      Topic topic,
      AlertDatabase database,
      Queries queries,
      News news,
      LongFunction<String> keyOfTenant,
      MeterRegistry meters) {
    this.topic = topic;
    this.outlet = new Outlet(database, LEASE);
    this.queries = queries;
    this.news = news;
    this.keyOfTenant = keyOfTenant;
    this.meters = meters;
    Gauge.builder("pass.kafka.backlog", outlet::backlog).register(meters);
    thread.setDaemon(true);
    thread.start();
  }

  private void run() {
    try {
      while (!isClosed) {
        try {
          heldAt = System.nanoTime();
          Optional<Long> position = outlet.hold();
          if (position.isPresent()) {
            sendFrom(position.get());
          }
        } catch (ExecutionException | RuntimeException e) {
          meters.counter("pass.kafka.failures").increment();
          complain(String.valueOf(e.getCause() == null ? e : e.getCause()));
        }
        for (int tenths = 0; tenths < 10 && !isClosed; tenths++) {
          Thread.sleep(100);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void sendFrom(long position) throws InterruptedException, ExecutionException {
    Producer<String, String> producer = topic.connect();
    try {
      while (!isClosed && isHeld()) {
        long upTo = news.await(News.EVERYONE, position);
        if (upTo > position) {
          position = sendPage(producer, position, upTo);
        }
      }
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  private long sendPage(Producer<String, String> producer, long position, long upTo)
      throws InterruptedException, ExecutionException {
    Slice page = queries.asStored(Where.tenant(News.EVERYONE), position, upTo, PAGE);
    var keys = new HashMap<Long, String>();
    var receipts = new ArrayList<Future<?>>();
    for (Found alert : page.alerts()) {
      String key = keys.computeIfAbsent(alert.tenant(), keyOfTenant::apply);
      Future<?> receipt = producer.send(topic.record(key, alert));
      if (receipt.isDone()) {
        // After a failure, the next must not overtake this one.
        var unused = isDelivered(receipt);
      }
      receipts.add(receipt);
    }
    int delivered = 0;
    for (Future<?> receipt : receipts) {
      if (!await(receipt)) {
        return position;
      }
      delivered += isDelivered(receipt) ? 1 : 0;
    }
    long end = page.isFull() ? page.last().id() : upTo;
    count("sent", delivered);
    count("too_large", receipts.size() - delivered);
    // Ids have no gaps but those that retention makes.
    count("expired", end - position - receipts.size());
    outlet.advance(end);
    complain(null);
    return end;
  }

  /** False if this replica is no longer to send. */
  private boolean await(Future<?> receipt) throws InterruptedException {
    for (int seconds = 1; ; seconds++) {
      try {
        receipt.get(1, TimeUnit.SECONDS);
        return true;
      } catch (ExecutionException e) {
        return true;
      } catch (TimeoutException e) {
        if (isClosed || !isHeld()) {
          return false;
        } else if (seconds == 10) {
          complain("the brokers do not answer");
        }
      }
    }
  }

  /** False for a record that the topic will never take, and which must not hold up the others. */
  private static boolean isDelivered(Future<?> receipt)
      throws InterruptedException, ExecutionException {
    try {
      receipt.get();
      return true;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RecordTooLargeException) {
        return false;
      }
      throw e;
    }
  }

  private boolean isHeld() {
    if (System.nanoTime() - heldAt < RENEWAL) {
      return true;
    }
    long now = System.nanoTime();
    boolean isRenewed = outlet.hold().isPresent();
    heldAt = isRenewed ? now : heldAt;
    return isRenewed;
  }

  private void count(String outcome, long alerts) {
    meters.counter("pass.kafka.alerts", "outcome", outcome).increment((double) alerts);
  }

  /** Logs once when trouble starts, and once when it ends. */
  private void complain(String why) {
    if (why != null && trouble == null) {
      LOG.warn("Alerts wait for Kafka: {}", why);
    } else if (why == null && trouble != null) {
      LOG.info("Alerts go to Kafka again");
    }
    trouble = why;
  }

  @Override
  public void close() {
    isClosed = true;
    try {
      thread.join(LEASE.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    outlet.release();
  }
}
