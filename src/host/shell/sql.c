/*
 * The SQL that only asks a database server how it is. Nothing is parsed: every word and sign must be a listed
 * one, which leaves no way to name a table of data, or a function that acts or that could disguise a secret.
 */
#include "host/shell/scripts.h"

#define SIGNS " \t\n(),*+-/<>=!%"

static const char *const secret_settings[] = {"*pass*",     "*auth*",    "*secret*", "*token*", "*_key",
                                              "*conninfo*", "*command*", "*init_*",  NULL};

/* psql_guard.sh sets the last two, so the answer would be false. */
static const char *const postgres_unshown[] = {"all", "search_path", "statement_timeout", NULL};

/* With the guard's search path, only these prefixes can name a relation at all. */
static const char *const postgres_views[] = {
    "pg_stat_*",         "pg_statio_*",   "pg_locks",  "pg_database",  "pg_replication_slots",
    "pg_prepared_xacts", "pg_tablespace", "pg_tables", "pg_extension", NULL};

static const char *const postgres_before_bracket[] = {"select",
                                                      "from",
                                                      "where",
                                                      "and",
                                                      "or",
                                                      "not",
                                                      "in",
                                                      "any",
                                                      "by",
                                                      "on",
                                                      "using",
                                                      "join",
                                                      "filter",
                                                      "over",
                                                      "when",
                                                      "then",
                                                      "else",
                                                      "having",
                                                      "count",
                                                      "sum",
                                                      "min",
                                                      "max",
                                                      "avg",
                                                      "round",
                                                      "coalesce",
                                                      "nullif",
                                                      "greatest",
                                                      "least",
                                                      "left",
                                                      "length",
                                                      "cardinality",
                                                      "now",
                                                      "age",
                                                      "mxid_age",
                                                      "extract",
                                                      "date_trunc",
                                                      "version",
                                                      "current_database",
                                                      "pg_size_pretty",
                                                      "pg_database_size",
                                                      "pg_relation_size",
                                                      "pg_table_size",
                                                      "pg_indexes_size",
                                                      "pg_total_relation_size",
                                                      "pg_tablespace_size",
                                                      "pg_blocking_pids",
                                                      "pg_backend_pid",
                                                      "pg_is_in_recovery",
                                                      "pg_postmaster_start_time",
                                                      "pg_current_wal_lsn",
                                                      "pg_wal_lsn_diff",
                                                      "pg_last_wal_receive_lsn",
                                                      "pg_last_wal_replay_lsn",
                                                      "pg_last_xact_replay_timestamp",
                                                      NULL};

static const char *const postgres_types[] = {"int",  "integer",  "bigint",    "numeric",  "float", "text",
                                             "date", "interval", "timestamp", "regclass", NULL};

static const char *const mysql_words[] = {
    "show",    "select",   "full",    "global",  "session",  "processlist",   "status", "variables",
    "engine",  "engines",  "innodb",  "replica", "replicas", "slave",         "slaves", "all",
    "master",  "binary",   "binlog",  "log",     "logs",     "databases",     "tables", "open",
    "plugins", "warnings", "errors",  "like",    "where",    "variable_name", "in",     "or",
    "and",     "not",      "version", "now",     NULL};

struct word_at {
    const char *word;
    const char *first; /* of its statement; NULL for that word itself */
    bool is_called, is_type, is_variable;
};

static bool postgres_admits(const struct word_at *w)
{
    if (!w->first)
        return text_in(w->word, WORDS("select", "show"));
    if (text_is(w->first, "show"))
        return !text_in(w->word, postgres_unshown) && !text_matches_any(w->word, secret_settings);
    if (w->is_type || w->is_called)
        return text_in(w->word, w->is_type ? postgres_types : postgres_before_bracket);
    return !text_in(w->word, WORDS("into", "for", "with")) &&
           (!text_starts(w->word, "pg_") || text_matches_any(w->word, postgres_views));
}

static bool mysql_admits(const struct word_at *w)
{
    if (!w->first)
        return text_in(w->word, WORDS("select", "show"));
    if (w->is_called && !text_in(w->word, WORDS("version", "now", "in", "or", "and", "not", "where")))
        return false;
    return w->is_variable ? !text_matches_any(w->word, secret_settings) : text_in(w->word, mysql_words);
}

/* 0 for what is no plain string, number or sign. A comment or an escape could hide a statement from us. */
static size_t inert_length(const char *at, bool is_mysql)
{
    if (*at == '\'' || (*at == '"' && is_mysql)) {
        size_t length = 1 + strcspn(at + 1, *at == '"' ? "\"\\\n" : "'\\\n");

        return at[length] == *at ? length + 1 : 0;
    }
    if (isdigit((unsigned char)*at)) {
        size_t length = strspn(at, DIGITS ".");

        return text_name_length(at + length) ? 0 : length;
    }
    return strchr(SIGNS, *at) && !text_starts(at, "--") && !text_starts(at, "/*");
}

const char *sql_fault(struct arena *a, const char *statements, bool is_mysql)
{
    const char *mark = is_mysql ? "@@" : "::", *first = NULL;
    size_t length;

    if (!is_mysql && text_in(statements, WORDS("\\l", "\\l+", "\\du", "\\conninfo")))
        return NULL;
    for (const char *at = statements; *at; at += length) {
        if ((length = *at == ';' ? 1 : is_mysql && text_starts(at, "\\G") ? 2 : 0)) {
            first = NULL;
            continue;
        }
        if ((length = first ? inert_length(at, is_mysql) : strspn(at, " \t\n")))
            continue;
        size_t marked = first && text_starts(at, mark) ? 2 : 0;
        length = marked + text_name_length(at + marked);
        struct word_at w = {text_lower(a, arena_strndup(a, at + marked, length - marked)), first,
                            .is_called = at[length + strspn(at + length, " \t\n")] == '(',
                            .is_type = marked && !is_mysql, .is_variable = marked && is_mysql};
        if (!*w.word || isdigit((unsigned char)*w.word) || !(is_mysql ? mysql_admits(&w) : postgres_admits(&w)))
            return arena_printf(a, "with `%.*s`, the SQL is no listed question about the server's status",
                                (int)MIN(MAX(length, 1), 100), at);
        first = first ? first : w.word;
    }
    return NULL;
}
