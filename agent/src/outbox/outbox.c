#include "outbox/outbox.h"

#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "outbox/deltas.h"
#include "outbox/gauges.h"

enum {
    SAMPLE_MS = 1000,
    SAMPLE_SHARE = 50, // sampling takes at most one part in so many of the time
    GAUGES_MS = 10000,
    DISK_PAUSE_MS = 1000,
};

static uint64_t now_ms(void) {
    return uv_hrtime() / 1000000;
}

static bool begin(Outbox *outbox, Error *error) {
    return database_begin(&outbox->spool.database, error);
}

static bool end(Outbox *outbox, bool ok, Error *error) {
    return database_end(&outbox->spool.database, ok, error);
}

static bool note_head(Outbox *outbox, json_t *history, json_int_t last, const Position *position,
                      Error *error) {
    json_t *head = json_pack("{sO sO sI so}", "name", outbox->name, "history", history, "last",
                             last, "position", position_json(position));
    bool ok = spool_note(&outbox->spool, "head", head, error);
    json_decref(head);
    return ok;
}

// Enforcing, and later alerts, matter more than the alerts of a damaged spool.
static bool replace(Spool *spool, Error *error) {
    Arena arena = {0};
    const char *path = formatted(&arena, "%s", spool->database.path);
    spool_close(spool);
    rename(path, formatted(&arena, "%s.damaged", path));
    rename(formatted(&arena, "%s-wal", path), formatted(&arena, "%s.damaged-wal", path));
    say("error: %s is damaged, and its alerts are lost; it is kept as " SPOOL_FILE ".damaged",
        path);
    error->text[0] = 0;
    bool ok = spool_open(spool, path, error);
    arena_free(&arena);
    return ok;
}

static bool load_or_replace(Spool *spool, const char *path, json_t *notes, Error *error) {
    if (spool_open(spool, path, error) && spool_load_notes(spool, notes, error))
        return true;
    json_object_clear(notes);
    return spool->database.is_damaged && replace(spool, error);
}

bool outbox_open(Outbox *outbox, const char *path, Error *error) {
    json_t *notes = json_object();
    bool ok = load_or_replace(&outbox->spool, path, notes, error);
    const json_t *head = json_object_get(notes, "head");
    json_t *ledger = json_object_get(notes, "ledger");
    outbox->name = head ? json_string(text_at(head, "name"))
                        : json_formatted("%08x%08x%08x", randombytes_random(), randombytes_random(),
                                         randombytes_random());
    outbox->history = json_string(text_at(head, "history"));
    outbox->found = outbox->last = number_at(head, "last");
    // What was logged before there was a spool may have been sent under another name.
    Position position =
        head ? position_of(json_object_get(head, "position")) : follower_end(outbox->log_folder);
    outbox->follower = (Follower){outbox->log_folder, position, -1};
    outbox->ledger = ledger ? json_incref(ledger) : deltas_new_ledger();
    outbox->gauges = json_object();
    outbox->earlier = json_object();
    outbox->elephants = json_array();
    ok = ok && (head || note_head(outbox, outbox->history, 0, &position, error));
    json_decref(notes);
    return ok;
}

void outbox_close(Outbox *outbox) {
    Error unused;
    if (outbox->is_ledger_unsaved)
        spool_note(&outbox->spool, "ledger", outbox->ledger, &unused);
    follower_close(&outbox->follower);
    spool_close(&outbox->spool);
    json_decref(outbox->name);
    json_decref(outbox->history);
    json_decref(outbox->welcome);
    json_decref(outbox->ledger);
    json_decref(outbox->gauges);
    json_decref(outbox->earlier);
    json_decref(outbox->elephants);
}

// The uids of another history name other tenants.
static bool change_history(Outbox *outbox, json_t *history, Error *error) {
    if (json_string_length(outbox->history)) {
        json_object_del(outbox->ledger, "sealed");
        json_object_clear(json_object_get(outbox->ledger, "owed"));
    }
    if (!end(outbox,
             begin(outbox, error) && spool_disown(&outbox->spool, error) &&
                 spool_note(&outbox->spool, "ledger", outbox->ledger, error) &&
                 note_head(outbox, history, outbox->last, &outbox->follower.position, error),
             error))
        return false;
    json_decref(outbox->history);
    outbox->history = json_incref(history);
    return true;
}

// A controller that has more than the spool had at the start shows that the disk was set back, as
// by a snapshot. What was spooled since then has numbers that it would take for repeats.
static bool pass_stored(Outbox *outbox, json_int_t stored, Error *error) {
    json_int_t shift = stored - outbox->found;
    if (outbox->found < 0 || shift <= 0)
        return true;
    if (!end(outbox,
             begin(outbox, error) && spool_renumber(&outbox->spool, outbox->found, shift, error) &&
                 note_head(outbox, outbox->history, outbox->last + shift,
                           &outbox->follower.position, error),
             error))
        return false;
    say("warning: the spool is older than what the controller has of it; some alerts may be "
        "stored twice");
    outbox->last += shift;
    return true;
}

static bool take_welcome(Outbox *outbox, Error *error) {
    json_t *history = json_object_get(outbox->welcome, "history");
    if (!json_equal(history, outbox->history) && !change_history(outbox, history, error))
        return false;
    json_int_t stored = MAX(0, number_at(outbox->welcome, "stored"));
    if (!pass_stored(outbox, stored, error))
        return false;
    outbox->found = -1;
    outbox->sent = outbox->stored = stored;
    outbox->last = MAX(outbox->last, outbox->stored);
    // One that the controller refuses ends the connection, and is then found among these.
    outbox->spool.suspect = outbox->last;
    outbox->deltas_sent = 0;
    outbox->sealed_at = outbox->sample_at = 0;
    memset(outbox->unanswered, 0, sizeof outbox->unanswered);
    deltas_note_counted(outbox->ledger, number_at(outbox->welcome, "counted"));
    json_decref(outbox->welcome);
    outbox->welcome = NULL;
    return true;
}

static bool forget_stored(Outbox *outbox, Error *error) {
    if (outbox->stored <= outbox->forgotten)
        return true;
    if (!end(outbox, begin(outbox, error) && spool_forget(&outbox->spool, outbox->stored, error),
             error))
        return false;
    outbox->forgotten = outbox->stored;
    return true;
}

// An alert whose tenant cannot be told for sure goes to the operator.
static json_int_t owner_of(Outbox *outbox, const json_t *event) {
    const json_t *own = json_object_get(event, "pass");
    json_int_t generation =
        (json_int_t)MIN(MAX(json_number_value(json_object_get(own, "generation")), 0), 1e18);
    Tenancy tenancy = uids_find(outbox->uids, json_string_value(outbox->history),
                                text_at(own, "tenant"), generation);
    return tenancy.generation == generation ? tenancy.uid : 0;
}

// A line that the controller would refuse is dropped here, or it would be sent for ever.
static bool spool_lines(Outbox *outbox, Reading *reading, json_int_t *last, Error *error) {
    bool ok = true;
    for (Buffer *lines = &reading->lines; ok && lines->size;) {
        size_t size = (char *)memchr(lines->data, '\n', lines->size) - lines->data;
        json_t *event = spool_read_event(lines->data, size);
        if (!event)
            reading->skipped++;
        else if (equal(text_at(event, "event_type"), "alert"))
            ok = spool_add(&outbox->spool, ++*last, owner_of(outbox, event), lines->data, size,
                           error);
        json_decref(event);
        buffer_take(lines, size + 1);
    }
    return ok && spool_count_drops(&outbox->spool, 0, (json_int_t)reading->skipped, error);
}

// The alerts and the position after them are one transaction.
static bool follow_log(Outbox *outbox, bool *has_more, Error *error) {
    Reading reading;
    if (!follower_read(&outbox->follower, &reading))
        return true;
    json_int_t last = outbox->last;
    bool is_much = reading.lines.size == 0 || reading.lines.size > MOST_LINE_BYTES / 2;
    bool ok = end(outbox,
                  begin(outbox, error) && spool_lines(outbox, &reading, &last, error) &&
                      spool_trim(&outbox->spool, outbox->last, outbox->most_bytes,
                                 outbox->is_sending ? outbox->sent : 0, error) &&
                      note_head(outbox, outbox->history, last, &reading.next, error),
                  error);
    buffer_free(&reading.lines);
    if (ok) {
        outbox->follower.position = reading.next;
        outbox->last = last;
        *has_more = is_much;
    }
    return ok;
}

// Each run of the engine makes its socket anew.
static bool name_engine(const Outbox *outbox, Error *name) {
    struct stat socket;
    if (stat(outbox->control_path, &socket) != 0)
        return false;
    error_set(name, "%ju %jd.%ld", (uintmax_t)socket.st_ino, (intmax_t)socket.st_mtim.tv_sec,
              socket.st_mtim.tv_nsec);
    return true;
}

static void sample(Outbox *outbox) {
    Error before, after, unused;
    json_t *stats = name_engine(outbox, &before)
                        ? control_ask_once("the engine", outbox->control_path, "stats", &unused)
                        : NULL;
    json_object_clear(outbox->gauges);
    json_array_clear(outbox->elephants);
    if (stats && name_engine(outbox, &after) && equal(before.text, after.text)) {
        outbox->is_ledger_unsaved |= deltas_take_sample(
            outbox->ledger, after.text, stats, outbox->uids, json_string_value(outbox->history));
        gauges_read(stats, outbox->earlier, outbox->gauges);
        gauges_read_elephants(stats, outbox->uids, json_string_value(outbox->history),
                              outbox->elephants);
    }
    json_decref(stats);
    json_t *counters =
        outbox->target->counters ? outbox->target->counters(outbox->target, false) : NULL;
    if (counters)
        outbox->is_ledger_unsaved |= deltas_take_target_sample(
            outbox->ledger, counters, outbox->uids, json_string_value(outbox->history));
    json_decref(counters);
}

static bool seal(Outbox *outbox, const Post *post, json_t *ledger, bool *is_sealed, Error *error) {
    json_t *drops = json_array(), *drop;
    json_t *gauges = json_pack("{sI sI}", "entries", post->entries, "tenants", post->tenants);
    json_object_update(gauges, outbox->gauges);
    if (outbox->target->watch)
        json_object_set_new(gauges, "live", json_integer(post->is_live));
    bool ok = spool_take_drops(&outbox->spool, drops, error) &&
              spool_measure(&outbox->spool, gauges, error);
    gauges_add_table(gauges, "spool", number_at(gauges, "spool_bytes"), outbox->most_bytes);
    size_t i;
    json_array_foreach (drops, i, drop) {
        deltas_owe(ledger, 0, "", SPOOL_DROPS, number_at(drop, "count"));
        if (number_at(drop, "tenant"))
            deltas_owe(ledger, number_at(drop, "tenant"), "", SPOOL_DROPS,
                       number_at(drop, "count"));
    }
    *is_sealed = json_object_size(json_object_get(ledger, "owed")) || !outbox->sealed_at ||
                 post->is_live != outbox->was_live || now_ms() - outbox->sealed_at >= GAUGES_MS;
    if (*is_sealed)
        deltas_seal(ledger, gauges, outbox->elephants, time(NULL));
    json_decref(drops);
    json_decref(gauges);
    return ok;
}

// Works on a copy, so that no message exists that is not on the disk.
static bool save_ledger(Outbox *outbox, const Post *post, Error *error) {
    json_t *ledger = json_copy(outbox->ledger);
    json_object_set_new(ledger, "owed", json_deep_copy(json_object_get(ledger, "owed")));
    bool may_seal = outbox->is_sending && !json_object_get(ledger, "sealed"), is_sealed = false;
    bool ok =
        end(outbox,
            begin(outbox, error) && (!may_seal || seal(outbox, post, ledger, &is_sealed, error)) &&
                (!(is_sealed || outbox->is_ledger_unsaved) ||
                 spool_note(&outbox->spool, "ledger", ledger, error)),
            error);
    json_decref(ok ? outbox->ledger : ledger);
    if (ok) {
        outbox->ledger = ledger;
        outbox->is_ledger_unsaved = false;
        outbox->was_live = is_sealed ? post->is_live : outbox->was_live;
        outbox->sealed_at = is_sealed ? now_ms() : outbox->sealed_at;
    }
    return ok;
}

static bool count(Outbox *outbox, const Post *post, Error *error) {
    uint64_t start = now_ms();
    if (start < outbox->sample_at)
        return true;
    sample(outbox);
    outbox->sample_at = start + MIN(GAUGES_MS, MAX(SAMPLE_MS, SAMPLE_SHARE * (now_ms() - start)));
    return save_ledger(outbox, post, error);
}

static void add_frame(Buffer *frames, enum pass_message message, const char *body,
                      size_t body_size) {
    size_t size = 0;
    uint8_t *bytes = allocated(pass_frame_encode(
        &(struct pass_frame){.message = message, .is_compressed = true}, body, body_size, &size));
    buffer_add(frames, bytes, size);
    free(bytes);
}

static void write_frames(Outbox *outbox, Buffer *frames) {
    const json_t *sealed = json_object_get(outbox->ledger, "sealed");
    if (sealed && outbox->deltas_sent != number_at(sealed, "number")) {
        char *text = allocated(json_dumps(sealed, JSON_COMPACT));
        add_frame(frames, PASS_DELTAS, text, strlen(text));
        free(text);
        outbox->deltas_sent = number_at(sealed, "number");
    }
    for (size_t i = 0; i < COUNT_OF(outbox->unanswered) && outbox->sent < outbox->last; i++) {
        Buffer body = {0};
        if (outbox->unanswered[i] <= outbox->stored &&
            spool_next_message(&outbox->spool, &outbox->sent, &body)) {
            add_frame(frames, PASS_ALERTS, body.data, body.size);
            outbox->unanswered[i] = outbox->sent;
        }
        buffer_free(&body);
    }
}

// The new spool goes on under the name and the numbers of the old, so the connection can stay. If
// it cannot be made yet, the next run tries again.
static bool mend(Outbox *outbox, Error *error) {
    Spool *spool = &outbox->spool;
    if (spool->database.is_damaged) {
        json_t *held = json_object();
        spool_measure(spool, held, error);
        deltas_owe(outbox->ledger, 0, "", SPOOL_DROPS, number_at(held, "spool_alerts"));
        json_decref(held);
        outbox->is_ledger_unsaved = outbox->is_head_unsaved = true;
        if (!replace(spool, error))
            return false;
    }
    if (outbox->is_head_unsaved &&
        !((spool->insert || spool_reopen(spool, error)) &&
          note_head(outbox, outbox->history, outbox->last, &outbox->follower.position, error)))
        return false;
    outbox->is_head_unsaved = false;
    if (spool->unsound &&
        !end(outbox, begin(outbox, error) && spool_drop_unsound(spool, error), error))
        return false;
    spool->unsound = 0;
    return true;
}

// While the disk fails, alerts wait in eve.json, and what is spooled is still sent.
static bool use_disk(Outbox *outbox, const Post *post) {
    Error error;
    bool has_more = false;
    bool ok = mend(outbox, &error) && (!outbox->welcome || take_welcome(outbox, &error));
    outbox->is_sending = post->is_connected && !outbox->welcome;
    ok = ok && forget_stored(outbox, &error) && follow_log(outbox, &has_more, &error) &&
         count(outbox, post, &error);
    if (!ok && !outbox->has_complained)
        say("error: alerts and counters have to wait: %s", error.text);
    else if (ok && outbox->has_complained)
        say("alerts and counters are spooled again");
    outbox->has_complained = !ok;
    if (!ok)
        outbox->resume_at = outbox->sample_at = now_ms() + DISK_PAUSE_MS;
    return ok && has_more;
}

bool outbox_run(Outbox *outbox, const Post *post, Buffer *frames) {
    if (post->welcome) {
        json_decref(outbox->welcome);
        outbox->welcome = json_incref(post->welcome);
    }
    outbox->is_sending = post->is_connected && !outbox->welcome;
    if (!outbox->welcome) {
        outbox->stored = MAX(outbox->stored, MIN(post->stored, outbox->sent));
        deltas_note_counted(outbox->ledger, MIN(post->counted, outbox->deltas_sent));
    }
    bool has_more = now_ms() >= outbox->resume_at && use_disk(outbox, post);
    if (outbox->is_sending)
        write_frames(outbox, frames);
    return has_more;
}
