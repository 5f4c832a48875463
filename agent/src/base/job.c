#include "base/job.h"

#include <stdlib.h>

static void on_worker(uv_work_t *work) {
    Job *job = work->data;
    job->run(job->owner);
}

static void on_loop(uv_work_t *work, int unused) {
    (void)unused;
    Job *job = work->data;
    job->is_busy = false;
    job->done(job->owner);
}

void jobs_prepare(void) {
    // The update, the poll, the watch, the counters, rule text, a large compile, the outbox, the
    // watchdog's bank, and name lookups.
    setenv("UV_THREADPOOL_SIZE", "10", true);
}

void job_start(Job *job, uv_loop_t *loop, JobStep *run, JobStep *done, void *owner) {
    *job = (Job){.is_busy = true, .work.data = job, .run = run, .done = done, .owner = owner};
    uv_queue_work(loop, &job->work, on_worker, on_loop);
}
