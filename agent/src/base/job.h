// Work that blocks: it runs on a worker thread, and ends on the loop.
#pragma once

#include <stdbool.h>
#include <uv.h>

typedef void JobStep(void *owner);

// A zeroed one is idle.
typedef struct {
    bool is_busy; // until just before `done` is called
    uv_work_t work;
    JobStep *run, *done;
    void *owner;
} Job;

// Gives every job of the agent a thread, so that none waits for another. Call it first.
void jobs_prepare(void);
void job_start(Job *job, uv_loop_t *loop, JobStep *run, JobStep *done, void *owner);
