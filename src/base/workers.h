/* A bounded pool of threads, started as they are needed. */
#pragma once

#include "base/common.h"

struct workers;

struct workers *workers_new(int thread_limit, size_t queue_limit);
/* False when the queue is full; the task is then the caller's. */
bool workers_submit(struct workers *pool, void (*run)(void *), void *task);
bool workers_busy(struct workers *pool);
/* Waits for every task, then frees the pool. */
void workers_end(struct workers *pool);
