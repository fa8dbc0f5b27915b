/* SQLite, loaded when the store first opens: a server that only lists its tools never needs it. */
#pragma once

#include "base/work.h"

#include <sqlite3.h>

/* clang-format off */
#define LIBSQLITE_FUNCTIONS(X) \
    X(bind_int64) X(bind_text) X(busy_timeout) X(clear_bindings) X(close) X(column_bytes) \
    X(column_count) X(column_int64) X(column_name) X(column_text) X(column_type) X(db_config) X(errcode) \
    X(errmsg) X(exec) X(finalize) X(get_autocommit) X(open_v2) X(prepare_v3) X(reset) X(step) \
    X(stmt_readonly) X(system_errno) X(wal_checkpoint_v2)
/* clang-format on */

struct libsqlite {
#define LIBSQLITE_POINTER(name) __typeof__(sqlite3_##name) *name;
    LIBSQLITE_FUNCTIONS(LIBSQLITE_POINTER)
};

/* Filled by libsqlite_load(). */
extern struct libsqlite libsqlite;

bool libsqlite_load(struct work *w);
