#include "store/engine/sql.h"

/* Times are milliseconds since 1970. An `owner` is a process: see store_owner(). */
const char *const store_migrations[] = {
    "CREATE TABLE constants (name TEXT PRIMARY KEY, value TEXT NOT NULL);"

    "CREATE TABLE audit (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, principal TEXT NOT NULL,"
    " source TEXT NOT NULL, tool TEXT NOT NULL, host TEXT, tier TEXT NOT NULL, outcome TEXT NOT NULL,"
    " arguments TEXT NOT NULL, duration_ms INTEGER NOT NULL, plan_id TEXT, detail TEXT, hash TEXT NOT NULL);"
    "CREATE INDEX audit_without_reads ON audit (seq) WHERE " AUDIT_NO_PLAIN_READ ";"

    "CREATE TABLE plans (id TEXT PRIMARY KEY, state TEXT NOT NULL, principal TEXT NOT NULL,"
    " source TEXT NOT NULL, tool TEXT NOT NULL, host TEXT, tier TEXT NOT NULL, request TEXT NOT NULL,"
    " fingerprint TEXT NOT NULL, view TEXT NOT NULL, created INTEGER NOT NULL, expires INTEGER NOT NULL,"
    " undo_of TEXT, decided_by TEXT, decided_via TEXT, reason TEXT, told INTEGER NOT NULL DEFAULT 0,"
    " owner INTEGER, job_id TEXT, result TEXT, finished INTEGER);"
    "CREATE INDEX plans_by_request ON plans (request);"
    "CREATE INDEX plans_by_state ON plans (state, expires);"
    "CREATE INDEX plans_by_undo ON plans (undo_of) WHERE undo_of IS NOT NULL;"

    "CREATE TABLE plan_secrets (plan_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,"
    " expires INTEGER NOT NULL, PRIMARY KEY (plan_id, name));"
    "CREATE INDEX plan_secrets_by_expiry ON plan_secrets (expires);"

    "CREATE TABLE idempotency (principal TEXT NOT NULL, key TEXT NOT NULL, request TEXT NOT NULL,"
    " plan_id TEXT NOT NULL, PRIMARY KEY (principal, key));"

    "CREATE TABLE locks (scope TEXT NOT NULL, item TEXT NOT NULL, plan_id TEXT NOT NULL, tool TEXT NOT NULL,"
    " owner INTEGER NOT NULL, PRIMARY KEY (scope, item));"
    "CREATE TABLE unsettled (scope TEXT NOT NULL, item TEXT NOT NULL, plan_id TEXT NOT NULL,"
    " tool TEXT NOT NULL, PRIMARY KEY (scope, item));"

    "CREATE TABLE jobs (id TEXT PRIMARY KEY, plan_id TEXT NOT NULL, state TEXT NOT NULL, principal TEXT NOT "
    "NULL,"
    " role TEXT NOT NULL, source TEXT NOT NULL, tool TEXT NOT NULL, host TEXT, cancellable INTEGER NOT NULL,"
    " cancel_asked INTEGER NOT NULL DEFAULT 0, owner INTEGER NOT NULL, started INTEGER NOT NULL,"
    " finished INTEGER, percent INTEGER, message TEXT, result TEXT, reach TEXT);"
    "CREATE INDEX jobs_by_state ON jobs (state);"

    "CREATE TABLE alerts (host TEXT NOT NULL, check_id TEXT NOT NULL, id TEXT NOT NULL, family TEXT NOT NULL,"
    " severity TEXT NOT NULL, message TEXT NOT NULL, first_seen INTEGER NOT NULL, last_seen INTEGER NOT NULL,"
    " acknowledged_by TEXT, PRIMARY KEY (host, check_id));"

    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL,"
    " approver INTEGER NOT NULL, hosts TEXT NOT NULL, created INTEGER NOT NULL, expires INTEGER NOT NULL,"
    " revoked INTEGER NOT NULL, owner INTEGER NOT NULL);"
    "CREATE TABLE logins (hash TEXT PRIMARY KEY, token TEXT NOT NULL, expires INTEGER NOT NULL);"

    "CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);"
    "CREATE TABLE consoles (owner INTEGER NOT NULL, url TEXT NOT NULL, shared INTEGER NOT NULL);"
    "CREATE TABLE notices (webhook TEXT NOT NULL, subject TEXT NOT NULL, PRIMARY KEY (webhook, subject));"

    "CREATE TABLE samples (host TEXT NOT NULL, time INTEGER NOT NULL, status TEXT NOT NULL, message TEXT,"
    " load INTEGER NOT NULL, memory_pct INTEGER NOT NULL, disk_pct INTEGER NOT NULL, PRIMARY KEY (host, time));"
    "CREATE INDEX samples_by_time ON samples (time);",

    "CREATE TABLE role_runs (host TEXT NOT NULL, role TEXT NOT NULL, applied INTEGER NOT NULL,"
    " run TEXT NOT NULL, PRIMARY KEY (host, role, applied));",

    "CREATE TABLE servers (uid TEXT PRIMARY KEY, name TEXT NOT NULL, provider TEXT NOT NULL, id TEXT, ip TEXT,"
    " region TEXT NOT NULL, size TEXT NOT NULL, mode TEXT NOT NULL, state TEXT NOT NULL, tag TEXT,"
    " ssh_port INTEGER NOT NULL, ssh_key TEXT, created BIGINT NOT NULL, owner BIGINT NOT NULL);"
    "CREATE UNIQUE INDEX servers_by_name ON servers (name) WHERE state IN ('pending', 'ready');"
    "CREATE UNIQUE INDEX servers_by_id ON servers (provider, id) WHERE state IN ('pending', 'ready');",

    "ALTER TABLE plans ADD COLUMN machine TEXT;"
    "ALTER TABLE plans ADD COLUMN boot TEXT;"
    "ALTER TABLE consoles ADD COLUMN since INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE pins (name TEXT PRIMARY KEY, content TEXT NOT NULL);"

    "CREATE TABLE audit_spans (last_seq INTEGER PRIMARY KEY, first_seq INTEGER NOT NULL,"
    " earliest INTEGER NOT NULL, latest INTEGER NOT NULL);"
    "CREATE TABLE audit_hosts (name TEXT NOT NULL, record INTEGER NOT NULL, PRIMARY KEY (name, record))"
    " WITHOUT ROWID;"
    "INSERT INTO audit_spans SELECT max(seq), min(seq), min(time), max(time) FROM audit"
    " GROUP BY (seq - 1) / 512;"
    "INSERT INTO audit_hosts SELECT lower(host), seq FROM audit WHERE host IS NOT NULL;",

    "CREATE INDEX locks_by_plan ON locks (plan_id);",

    "ALTER TABLE tokens ADD COLUMN seen_expired INTEGER NOT NULL DEFAULT 0;",

    /* Until this step a plan named only principals, so its tokens are those of these names at its time. */
    "ALTER TABLE tokens ADD COLUMN after_record INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE plans ADD COLUMN token TEXT;"
    "ALTER TABLE plans ADD COLUMN approver_token TEXT;"
    "ALTER TABLE jobs ADD COLUMN token TEXT;"
    "UPDATE tokens SET after_record = coalesce((SELECT min(seq) - 1 FROM audit WHERE " AUDIT_NO_PLAIN_READ
    " AND tool = 'token_add' AND time BETWEEN created AND created + 60000), 0) WHERE owner = 0;"
    "UPDATE plans SET token = (SELECT hash FROM tokens WHERE name = principal AND tokens.owner = 0"
    " AND tokens.created <= plans.created AND (revoked = 0 OR revoked + 60000 >= plans.created)"
    " AND (approver = 1) = (source = 'user') ORDER BY tokens.created DESC LIMIT 1);"
    "UPDATE plans SET approver_token = (SELECT hash FROM tokens WHERE name = decided_by AND tokens.owner = 0"
    " AND approver = 1 AND (revoked = 0 OR revoked >= plans.created) ORDER BY tokens.created LIMIT 1)"
    " WHERE state = 'approved';"
    "UPDATE jobs SET token = (SELECT token FROM plans WHERE plans.id = plan_id);"
    "UPDATE idempotency SET principal = coalesce((SELECT token FROM plans WHERE id = plan_id), principal);"
    "UPDATE plans SET state = 'stale', reason = 'The token of ' || principal || ' was revoked.'"
    " WHERE state IN ('draft', 'pending', 'approved') AND token IN (SELECT hash FROM tokens WHERE revoked != "
    "0);"
    "DELETE FROM plan_secrets WHERE plan_id IN (SELECT id FROM plans WHERE state = 'stale');"
    "UPDATE plans SET state = 'pending', decided_by = NULL, decided_via = NULL, approver_token = NULL"
    " WHERE state = 'approved' AND approver_token IN (SELECT hash FROM tokens WHERE revoked != 0);"
    "CREATE INDEX plans_by_age ON plans (created, id);"
    "CREATE INDEX plans_by_state_and_age ON plans (state, created, id);",

    "CREATE TABLE audit_lapsing (record INTEGER PRIMARY KEY);"
    "ALTER TABLE plans ADD COLUMN kept INTEGER NOT NULL DEFAULT 0;"
    "CREATE INDEX plans_lapsing ON plans (expires) WHERE " PLAN_MAY_LAPSE ";"
    "CREATE INDEX plans_by_earliest ON plans (state, (created - (expires - created)));"
    "CREATE INDEX idempotency_by_plan ON idempotency (plan_id);"
    "CREATE INDEX jobs_by_plan ON jobs (plan_id);",

    "ALTER TABLE plans ADD COLUMN hosts TEXT;"
    "ALTER TABLE plans ADD COLUMN undoable INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE plans ADD COLUMN has_parts INTEGER NOT NULL DEFAULT 0;"
    "UPDATE plans SET undoable = 1 WHERE instr(view, '\"undoable\":true,\"undo\":') > 0;"
    "UPDATE plans SET has_parts = 1 WHERE host IS NULL AND instr(view, '\"host_count\":') > 0;",

    "ALTER TABLE plans ADD COLUMN approvers INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE plans ADD COLUMN first_approver TEXT;"
    "ALTER TABLE plans ADD COLUMN first_approver_token TEXT;"
    "CREATE TABLE grants (id TEXT PRIMARY KEY, principal TEXT NOT NULL, token TEXT, approver TEXT NOT NULL,"
    " approver_token TEXT, plan_id TEXT NOT NULL, machine TEXT, reach TEXT NOT NULL, created INTEGER NOT NULL,"
    " expires INTEGER NOT NULL, uses INTEGER NOT NULL DEFAULT 0);",

    "ALTER TABLE plans ADD COLUMN started_by TEXT;"
    "CREATE TABLE checks (host TEXT PRIMARY KEY, time INTEGER NOT NULL, status TEXT NOT NULL, message TEXT,"
    " findings TEXT NOT NULL);"
    "CREATE TABLE past_alerts (host TEXT NOT NULL, id TEXT NOT NULL, severity TEXT NOT NULL,"
    " message TEXT NOT NULL, first_seen INTEGER NOT NULL, cleared INTEGER NOT NULL, PRIMARY KEY (host, id));",
};

const size_t store_version = COUNT(store_migrations);
