#include "outbox/spool.h"

#include <stdlib.h>
#include <unistd.h>

#include "tests.h"

enum { TENANTS = 4, MOST_BYTES = 20000, EVENT_BYTES = 52, COST = 100 };

typedef struct {
    Spool spool;
    json_int_t last, sent;
    json_int_t added[TENANTS], gone[TENANTS]; // sent or dropped
} Model;

static Error error;

static void add_some(Model *model) {
    char event[EVENT_BYTES + 1];
    snprintf(event, sizeof event, "{%*s}", EVENT_BYTES - 2, "");
    json_int_t after = model->last;
    // The last tenant stays within its share.
    for (unsigned count = below(100); count > 0; count--) {
        unsigned tenant = below(2) ? 0 : below(TENANTS);
        if (tenant == TENANTS - 1 && model->added[tenant] >= MOST_BYTES / COST / TENANTS)
            continue;
        assert_true(spool_add(&model->spool, ++model->last, tenant, event, EVENT_BYTES, &error));
        model->added[tenant]++;
    }
    assert_true(spool_trim(&model->spool, after, MOST_BYTES, model->sent, &error));
}

static void send_all(Model *model) {
    for (Buffer body = {0}; spool_next_message(&model->spool, &model->sent, &body);
         buffer_free(&body)) {
        json_t *message = json_loadb(body.data, body.size, 0, NULL), *alert;
        size_t i;
        json_array_foreach (json_object_get(message, "alerts"), i, alert)
            model->gone[number_at(alert, "tenant")]++;
        json_decref(message);
    }
}

static json_int_t bytes_of(Model *model) {
    json_t *gauges = json_object();
    assert_true(spool_measure(&model->spool, gauges, &error));
    json_int_t bytes = number_at(gauges, "spool_bytes");
    assert_int_equal(bytes, COST * number_at(gauges, "spool_alerts"));
    json_decref(gauges);
    return bytes;
}

static void play(Model *model) {
    for (unsigned step = 0; step < 12; step++) {
        add_some(model);
        if (below(4) == 0)
            send_all(model);
        if (below(3) == 0) {
            assert_true(spool_forget(&model->spool, model->sent, &error));
            add_some(model);
            assert_true(bytes_of(model) <= MOST_BYTES);
        }
    }
    send_all(model);
    assert_true(spool_forget(&model->spool, model->sent, &error));
    assert_int_equal(bytes_of(model), 0);

    json_t *drops = json_array(), *drop;
    size_t i;
    assert_true(spool_take_drops(&model->spool, drops, &error));
    json_array_foreach (drops, i, drop) {
        assert_int_not_equal(number_at(drop, "tenant"), TENANTS - 1);
        model->gone[number_at(drop, "tenant")] += number_at(drop, "count");
    }
    json_decref(drops);
    assert_memory_equal(model->added, model->gone, sizeof model->added);
}

TEST(each_alert_is_sent_or_counted_and_a_modest_tenant_loses_none) {
    char path[] = "/tmp/pass-spool-XXXXXX";
    Spool spool;
    close(mkstemp(path));
    assert_true(spool_open(&spool, path, &error) && database_begin(&spool.database, &error));
    for (unsigned seed = 0; seed < seeds(); seed++) {
        seed_with(seed);
        play(&(Model){.spool = spool});
    }
    spool_close(&spool);
    unlink(path);
}

int test_spool(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_alert_is_sent_or_counted_and_a_modest_tenant_loses_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
