/* The store's SQL is written once, as SQLite takes it. This spells it for PostgreSQL. */
#pragma once

#include "store/engine/sql.h"

/*
 * Translates ? and ?N, INTEGER, TEXT, WITHOUT ROWID, GLOB and instr. All text gets the collation "C", so that
 * it sorts and changes case as in SQLite. `values` may be NULL when there are no parameters.
 */
const char *dialect_statement(struct arena *a, const char *sql, const struct value *values);
/* A parameter as text. NULL for SQL NULL. */
const char *dialect_value(struct arena *a, const struct value *value);
