package pass.controller.blocks;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionException;
import pass.controller.access.Caller;
import pass.controller.access.Space;
import pass.controller.audit.Audit;
import pass.controller.desired.DesiredState;
import pass.controller.desired.Waiting;
import pass.controller.policies.Capacity;
import pass.controller.policies.Configs;
import pass.controller.policies.Holdings;
import pass.controller.policies.Translator;
import pass.controller.store.Transactions;
import pass.controller.web.Hashes;
import pass.controller.web.Json;
import pass.controller.web.Notice;
import pass.controller.web.Outcome;
import pass.controller.web.Problem;
import pass.controller.web.WriteOptions;
import tools.jackson.databind.node.ObjectNode;

/** Blocks stand outside the config, so neither a PUT of it nor a rollback lifts one. */
@Component
final class Blocks {
  record Placed(Block block, Outcome outcome) {}

  private static final Logger log = LoggerFactory.getLogger(Blocks.class);

  private final BlockStore store;
  private final Translator translator;
  private final Configs configs;
  private final Capacity capacity;
  private final Transactions transactions;
  private final DesiredState desired;
  private final Waiting waiting;
  private final Audit audit;

  Blocks(
      BlockStore store,
      Translator translator,
      Configs configs,
      Capacity capacity,
      Transactions transactions,
      DesiredState desired,
      Waiting waiting,
      Audit audit) {
    this.store = store;
    this.translator = translator;
    this.configs = configs;
    this.capacity = capacity;
    this.transactions = transactions;
    this.desired = desired;
    this.waiting = waiting;
    this.audit = audit;
  }

  /** An address has one block. Blocking it again can make that longer, never shorter. */
  Placed place(
      Caller caller,
      Space space,
      WriteOptions options,
      String address,
      Duration time,
      @Nullable String reason) {
    List<Notice> warnings = new ArrayList<>();
    String prefix = prefixOf(address, warnings);
    String id = Hashes.sha256(prefix).substring(0, 16);
    Instant expires = Instant.ofEpochSecond(Instant.now().plus(time).getEpochSecond() + 1);
    Placed placed =
        transactions.write(
            () -> {
              desired.lock();
              Holdings holdings = configs.of(space);
              Block old = store.find(space, id).orElse(null);
              options.check(old);
              if (old == null) {
                capacity.checkOneMoreBlock(holdings);
              }
              boolean isLonger = old == null || expires.isAfter(old.expires());
              Block block = isLonger ? new Block(id, prefix, reason, expires) : old;
              if (!options.dryRun()) {
                store.put(space, block);
                audit.record(caller, space, "block.create", prefix);
              }
              return new Placed(block, new Outcome(desired.revision(), warnings, options.dryRun()));
            });
    return new Placed(
        placed.block, waiting.finish(options, placed.outcome.revision(), space.uid(), warnings));
  }

  Outcome lift(Caller caller, Space space, WriteOptions options, String id) {
    long revision =
        transactions.write(
            () -> {
              desired.lock();
              Block block = store.find(space, id).orElseThrow(() -> Problem.notFound("block", id));
              options.check(block);
              if (!options.dryRun()) {
                store.delete(space, block);
                audit.record(caller, space, "block.delete", block.address());
              }
              return desired.revision();
            });
    return waiting.finish(options, revision, space.uid(), List.of());
  }

  /** Every replica does this. Devices drop an expired block by themselves, so it is not urgent. */
  @Scheduled(fixedDelay = 1, timeUnit = TimeUnit.SECONDS)
  void removeExpired() {
    try {
      if (store.expiredBy(Instant.now()).isEmpty()) {
        return;
      }
      transactions.run(
          () -> {
            desired.lock();
            for (Map.Entry<Space, Block> each : store.expiredBy(Instant.now())) {
              store.delete(each.getKey(), each.getValue());
              audit.record(Caller.SYSTEM, each.getKey(), "block.expire", each.getValue().address());
            }
          });
    } catch (DataAccessException | TransactionException e) {
      log.warn("cannot remove expired blocks: {}", e.getMessage());
    }
  }

  // As the agent writes it, so that two spellings are one block.
  private String prefixOf(String address, List<Notice> warnings) {
    ObjectNode document = Json.object().put("default", "allow");
    document.putArray("policies").add(Block.policies("", address).values().iterator().next());
    Translator.Translation translation = translator.translate(document);
    for (Notice error : translation.errors()) {
      throw Problem.invalid("/address", error.detail());
    }
    translation
        .warnings()
        .forEach(warning -> warnings.add(new Notice("/address", warning.detail())));
    List<String> prefixes = Json.parse(translation.tables()).findValuesAsString("client");
    if (prefixes.size() != 1) {
      throw Problem.invalid(
          "/address", "a block takes one address or prefix; for more, write a policy");
    }
    return prefixes.get(0);
  }
}
