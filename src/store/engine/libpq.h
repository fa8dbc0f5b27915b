/* PostgreSQL's client library, loaded when a store of that kind first opens. */
#pragma once

#include "base/work.h"

#include <libpq-fe.h>

/* clang-format off */
#define LIBPQ_FUNCTIONS(X) \
    X(clear) X(connectPoll) X(connectStartParams) X(consumeInput) X(errorMessage) X(finish) X(flush) \
    X(fname) X(ftype) X(getResult) X(getisnull) X(getvalue) X(isBusy) X(nfields) X(ntuples) \
    X(resultErrorField) X(resultStatus) X(sendPrepare) X(sendQuery) X(sendQueryPrepared) \
    X(setNoticeProcessor) X(setnonblocking) X(socket) X(status) X(transactionStatus)
/* clang-format on */

struct libpq {
#define LIBPQ_POINTER(name) __typeof__(PQ##name) *name;
    LIBPQ_FUNCTIONS(LIBPQ_POINTER)
};

/* Filled by libpq_load(). */
extern struct libpq libpq;

bool libpq_load(struct work *w);
