CREATE SCHEMA released_state;
CREATE TABLE released_state.alerts (
    host text NOT NULL COLLATE pg_catalog."C",
    check_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    family text NOT NULL COLLATE pg_catalog."C",
    severity text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL COLLATE pg_catalog."C",
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL,
    acknowledged_by text COLLATE pg_catalog."C"
);
CREATE TABLE released_state.audit (
    seq bigint NOT NULL,
    "time" bigint NOT NULL,
    principal text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    host text COLLATE pg_catalog."C",
    tier text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    arguments text NOT NULL COLLATE pg_catalog."C",
    duration_ms bigint NOT NULL,
    plan_id text COLLATE pg_catalog."C",
    detail text COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.audit_hosts (
    name text NOT NULL COLLATE pg_catalog."C",
    record bigint NOT NULL
);
CREATE TABLE released_state.audit_lapsing (
    record bigint NOT NULL
);
CREATE TABLE released_state.audit_spans (
    last_seq bigint NOT NULL,
    first_seq bigint NOT NULL,
    earliest bigint NOT NULL,
    latest bigint NOT NULL
);
CREATE TABLE released_state.checks (
    host text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    message text COLLATE pg_catalog."C",
    findings text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.consoles (
    owner bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    shared bigint NOT NULL,
    since bigint DEFAULT 0 NOT NULL
);
CREATE TABLE released_state.constants (
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.grants (
    id text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL COLLATE pg_catalog."C",
    token text COLLATE pg_catalog."C",
    approver text NOT NULL COLLATE pg_catalog."C",
    approver_token text COLLATE pg_catalog."C",
    plan_id text NOT NULL COLLATE pg_catalog."C",
    machine text COLLATE pg_catalog."C",
    reach text NOT NULL COLLATE pg_catalog."C",
    created bigint NOT NULL,
    expires bigint NOT NULL,
    uses bigint DEFAULT 0 NOT NULL
);
CREATE TABLE released_state.idempotency (
    principal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL COLLATE pg_catalog."C",
    plan_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.jobs (
    id text NOT NULL COLLATE pg_catalog."C",
    plan_id text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    host text COLLATE pg_catalog."C",
    cancellable bigint NOT NULL,
    cancel_asked bigint DEFAULT 0 NOT NULL,
    owner bigint NOT NULL,
    started bigint NOT NULL,
    finished bigint,
    percent bigint,
    message text COLLATE pg_catalog."C",
    result text COLLATE pg_catalog."C",
    reach text COLLATE pg_catalog."C",
    token text COLLATE pg_catalog."C"
);
CREATE TABLE released_state.locks (
    scope text NOT NULL COLLATE pg_catalog."C",
    item text NOT NULL COLLATE pg_catalog."C",
    plan_id text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    owner bigint NOT NULL
);
CREATE TABLE released_state.logins (
    hash text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C",
    expires bigint NOT NULL
);
CREATE TABLE released_state.marks (
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.notices (
    webhook text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.past_alerts (
    host text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    severity text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL COLLATE pg_catalog."C",
    first_seen bigint NOT NULL,
    cleared bigint NOT NULL
);
CREATE TABLE released_state.pins (
    name text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.plan_secrets (
    plan_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    expires bigint NOT NULL
);
CREATE TABLE released_state.plans (
    id text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    host text COLLATE pg_catalog."C",
    tier text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    view text NOT NULL COLLATE pg_catalog."C",
    created bigint NOT NULL,
    expires bigint NOT NULL,
    undo_of text COLLATE pg_catalog."C",
    decided_by text COLLATE pg_catalog."C",
    decided_via text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    told bigint DEFAULT 0 NOT NULL,
    owner bigint,
    job_id text COLLATE pg_catalog."C",
    result text COLLATE pg_catalog."C",
    finished bigint,
    machine text COLLATE pg_catalog."C",
    boot text COLLATE pg_catalog."C",
    token text COLLATE pg_catalog."C",
    approver_token text COLLATE pg_catalog."C",
    kept bigint DEFAULT 0 NOT NULL,
    hosts text COLLATE pg_catalog."C",
    undoable bigint DEFAULT 0 NOT NULL,
    has_parts bigint DEFAULT 0 NOT NULL,
    approvers bigint DEFAULT 0 NOT NULL,
    first_approver text COLLATE pg_catalog."C",
    first_approver_token text COLLATE pg_catalog."C",
    started_by text COLLATE pg_catalog."C"
);
CREATE TABLE released_state.role_runs (
    host text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    applied bigint NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released_state.samples (
    host text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    message text COLLATE pg_catalog."C",
    load bigint NOT NULL,
    memory_pct bigint NOT NULL,
    disk_pct bigint NOT NULL
);
CREATE TABLE released_state.servers (
    uid text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    provider text NOT NULL COLLATE pg_catalog."C",
    id text COLLATE pg_catalog."C",
    ip text COLLATE pg_catalog."C",
    region text NOT NULL COLLATE pg_catalog."C",
    size text NOT NULL COLLATE pg_catalog."C",
    mode text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    tag text COLLATE pg_catalog."C",
    ssh_port bigint NOT NULL,
    ssh_key text COLLATE pg_catalog."C",
    created bigint NOT NULL,
    owner bigint NOT NULL
);
CREATE TABLE released_state.store_format (
    version bigint NOT NULL
);
CREATE TABLE released_state.tokens (
    hash text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    approver bigint NOT NULL,
    hosts text NOT NULL COLLATE pg_catalog."C",
    created bigint NOT NULL,
    expires bigint NOT NULL,
    revoked bigint NOT NULL,
    owner bigint NOT NULL,
    seen_expired bigint DEFAULT 0 NOT NULL,
    after_record bigint DEFAULT 0 NOT NULL
);
CREATE TABLE released_state.unsettled (
    scope text NOT NULL COLLATE pg_catalog."C",
    item text NOT NULL COLLATE pg_catalog."C",
    plan_id text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO released_state.audit VALUES (1, 1798741213476, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/pending","content":"(6 bytes)"}', 117, '20e11ade3bf4', '{"code":"APPROVAL_REQUIRED","message":"Plan 20e11ade3bf4 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '139eafa4a345cf7dc64d9c8b7ac666fbd3bb285c21e6255150b7bc3afa372919');
INSERT INTO released_state.audit VALUES (2, 1798741213661, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/approved","content":"(6 bytes)"}', 155, '675621ebe1ef', '{"code":"APPROVAL_REQUIRED","message":"Plan 675621ebe1ef needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', 'ba2a9145302cc0ff647f0accec34809223359631e866bdee3f48da1bbbc0138b');
INSERT INTO released_state.audit VALUES (3, 1798741213834, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/denied","content":"(6 bytes)"}', 143, '2bf10263c157', '{"code":"APPROVAL_REQUIRED","message":"Plan 2bf10263c157 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '5828b552ffeab679dc7a28e94a06334013955e010ed5035d1a6e0b5b9cc83ed1');
INSERT INTO released_state.audit VALUES (4, 1798741213997, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 134, '6526e91bfd21', '{"code":"APPROVAL_REQUIRED","message":"Plan 6526e91bfd21 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '1900e569d2e42bb49cd9a5967fc15cdb513e2ac99c003095131320c4da96380d');
INSERT INTO released_state.audit VALUES (5, 1798741214052, 'root', 'user', 'approve', 'local', 'red', 'ok', '{"plan_id":"675621ebe1ef"}', 0, '675621ebe1ef', '{"via":"--yes","message":"Change /mnt/files/approved on local.","gate":"compat-6529b27f"}', '9375f038dd3eb884890ed5d41a6cb056debb73745a8bfd72cd105bd3620eba8c');
INSERT INTO released_state.audit VALUES (6, 1798741214145, 'root', 'user', 'deny', 'local', 'red', 'ok', '{"plan_id":"2bf10263c157"}', 0, '2bf10263c157', '{"via":"terminal","message":"Change /mnt/files/denied on local.","gate":"compat-6529b27f"}', '7b234a0013a3701a7fdd07b260b9c9d9bafec51d5ec749be3f61bc544edace96');
INSERT INTO released_state.audit VALUES (7, 1798741214226, 'root', 'user', 'approve', 'local', 'red', 'ok', '{"plan_id":"6526e91bfd21"}', 0, '6526e91bfd21', '{"via":"--yes","message":"Change /mnt/files/applied on local.","gate":"compat-6529b27f"}', 'bb929fafb901d231b6fb33826bf6538f3010d2ab1aef57215c8e3f68787e4570');
INSERT INTO released_state.audit VALUES (8, 1798741214380, 'root', 'user', 'file_write', 'local', 'red', 'intent', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 98, '6526e91bfd21', '{"approved_by":"root","approved_via":"--yes","changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/applied","diff":"--- /mnt/files/applied\n+++ /mnt/files/applied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"message":"Change /mnt/files/applied on local.","gate":"compat-6529b27f"}', '755bb4248fa89775ceaa325314e067fbfc34243ca0f9044b7c7c6fb72e508f62');
INSERT INTO released_state.audit VALUES (9, 1798741214497, 'root', 'user', 'file_write', 'local', 'red', 'ok', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 221, '6526e91bfd21', '{"approved_by":"root","approved_via":"--yes","message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","gate":"compat-6529b27f"}', 'fee3bb1ee9c068e74a6b094dc65d4e359dea19df6fbbd0896645a7201545a67a');
INSERT INTO released_state.audit VALUES (10, 1798741214499, 'root', 'user', 'plan_apply', 'local', 'yellow', 'ok', '{"plan_id":"6526e91bfd21"}', 248, '6526e91bfd21', '{"message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","gate":"compat-6529b27f"}', '042901fa6fa3b0cf0c2dba0d1dd82c59163c7144bb6c92dbe4d232a41255e628');
INSERT INTO released_state.audit VALUES (11, 1798741214552, 'root', 'user', 'file_read', 'local', 'green', 'refused', '{"host":"local","path":"/etc/shadow"}', 0, NULL, '{"code":"PERMISSION_DENIED","rule":"files.secret","message":"The content of /etc/shadow may not be read or written: it is a secret.","gate":"compat-6529b27f"}', '1d4e1b48dbbda88ebb4030c09a964bb387e8dd7c6f1e0a151e85dab457ff7e7c');
INSERT INTO released_state.audit VALUES (12, 1798741214579, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"model","role":"operator","approver":false,"hosts":["local"]}', 0, NULL, '{"gate":"compat-6529b27f"}', '60bae6e6ffaed1f88a44ca4ff957288d49232b7f493146a2cdf532569aa06821');
INSERT INTO released_state.audit VALUES (13, 1798741214603, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"on-call","role":"admin","approver":true}', 0, NULL, '{"gate":"compat-6529b27f"}', '9c717f1e0a31a3cbd886e500908b8dd1584dcdd1c212a72e76c8cd2b57d43307');
INSERT INTO released_state.audit VALUES (14, 1798741214629, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"old","role":"admin","approver":false}', 0, NULL, '{"gate":"compat-6529b27f"}', '2a36ee3d7ca945e8bb44235fc6ab1c986b3170d5cd3195cc1c3575bca8e8bd7e');
INSERT INTO released_state.audit VALUES (15, 1798741214654, 'root', 'user', 'token_revoke', NULL, 'red', 'ok', '{"name":"old"}', 0, NULL, '{"gate":"compat-6529b27f"}', '148f682383be5910bd4da3a8f4e3dc015941852361e390f4edc752210d345ac9');
INSERT INTO released_state.audit VALUES (16, 1798741215293, 'root', 'user', 'approve', NULL, 'red', 'ok', '{"plan_id":"79a8ea20f01f"}', 0, '79a8ea20f01f', '{"via":"--yes","message":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","gate":"compat-6529b27f"}', '43de4af0523d3658ce36fc97e04b3250e6be16eb3c7f548abf7f64c2e8d28752');
INSERT INTO released_state.audit VALUES (17, 1798741215405, 'root', 'user', 'server_provision', NULL, 'red', 'intent', '{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"}', 50, '79a8ea20f01f', '{"approved_by":"root","approved_via":"--yes","job_id":"f2feb756-f2d7-4671-9c35-1f0e19b75470","changes":[{"action":"create","resource_type":"server","resource_id":"web-1","after":{"provider":"hetzner","region":"nbg1","size":"cax11: 2 vCPU, 4 GB of memory, 40 GB of disk","system":"Ubuntu 24.04","first_boot":"upgrades packages; starts ufw, fail2ban and unattended-upgrades","login_with":"/tmp/sshd-qlaX9T/key"},"price":"€4.99/mo","price_parts":"server 4.49 + IPv4 address 0.50, with VAT","price_monthly":4.99,"price_currency":"EUR"}],"message":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","gate":"compat-6529b27f"}', '21851d90872cef9c6b50f7c42b77b3fbc04fe9fd133734b9670870e4b961d492');
INSERT INTO released_state.audit VALUES (18, 1798741215647, 'root', 'user', 'server_provision', NULL, 'red', 'ok', '{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"}', 293, '79a8ea20f01f', '{"approved_by":"root","approved_via":"--yes","job_id":"f2feb756-f2d7-4671-9c35-1f0e19b75470","message":"web-1 is ready at 127.0.0.1: it answers over SSH.","gate":"compat-6529b27f"}', 'b82b601d1b1fce27c1826e3ee7d1525319e388a82bcd5bb8aa63a5930035896f');
INSERT INTO released_state.audit VALUES (19, 1798741216098, 'root', 'user', 'server_backup', NULL, 'yellow', 'intent', '{"action":"backup-create","server":"web-1"}', 190, 'ed4f6d4cb287', '{"job_id":"7354bc23-1396-4c8e-8f1b-611737ade1b3","changes":[{"action":"create","resource_type":"backup","resource_id":"/mnt/.local/state/opsgate/backups/web-1"}],"message":"Copy from web-1 to this machine: /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","gate":"compat-6529b27f"}', 'fc31c1f28dba988521aea52f9d6eecd447d746f7a9d317c3bcc56270fc8a45e6');
INSERT INTO released_state.audit VALUES (20, 1798741216299, 'root', 'user', 'server_backup', NULL, 'yellow', 'ok', '{"action":"backup-create","server":"web-1"}', 392, 'ed4f6d4cb287', '{"job_id":"7354bc23-1396-4c8e-8f1b-611737ade1b3","message":"Made and checked backup 2026-12-31_18-20-16-098 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","gate":"compat-6529b27f"}', 'cbe0b8bf6ae8e6c7ec74bb48a6bd245c4076d238045f397f938ad57bb00b09f6');
INSERT INTO released_state.constants VALUES ('secret', 'c67b7f06-8aa4-4769-bb0f-2972f7ca5345');
INSERT INTO released_state.idempotency VALUES ('root', 'pending', '6d2c934af144eaa4978988d64541b680b1442fd1ba42803bdd05a6149e08e0f7', '20e11ade3bf4');
INSERT INTO released_state.idempotency VALUES ('root', 'approved', 'e7dc2f0e319786d5e06d1ce56379b699a7f0f96d7f28d556a9dda96cbc94acc6', '675621ebe1ef');
INSERT INTO released_state.idempotency VALUES ('root', 'denied', '7dbe7ec34d6a3ac352df61ac9a4cffe6728d3699224458dad25662475a2e8e1f', '2bf10263c157');
INSERT INTO released_state.idempotency VALUES ('root', 'applied', 'c724b3b90c873fd9348900eaf5b95fd35f03796f34efc4cefa6cc7c5c15335a5', '6526e91bfd21');
INSERT INTO released_state.jobs VALUES ('f2feb756-f2d7-4671-9c35-1f0e19b75470', '79a8ea20f01f', 'success', 'root', 'admin', 'user', 'server_provision', NULL, 1, 0, 25914501295860, 1798741215296, 1798741215651, 25, 'Waiting for Hetzner to start web-1, id 4712', '{"success":true,"message":"web-1 is ready at 127.0.0.1: it answers over SSH.","server":{"name":"web-1","ip":"127.0.0.1","provider":"hetzner","region":"nbg1","size":"cax11","id":"4712","mode":"bare","state":"ready","createdAt":"2026-12-31T18:20:15.409Z"},"price":"€4.99/mo","firstBoot":"unseen","notes":["Its first-boot script left no trace, so what that sets up may be missing."],"suggested_actions":[{"command":"server_secure {\"action\":\"secure-audit\",\"server\":\"web-1\"}","reason":"Shows what is left to harden."}],"plan_id":"79a8ea20f01f","changed":true,"undoable":true}', '', NULL);
INSERT INTO released_state.jobs VALUES ('7354bc23-1396-4c8e-8f1b-611737ade1b3', 'ed4f6d4cb287', 'success', 'root', 'admin', 'user', 'server_backup', NULL, 1, 0, 72456268776405, 1798741215867, 1798741216302, NULL, NULL, '{"success":true,"message":"Made and checked backup 2026-12-31_18-20-16-098 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","server":"web-1","ip":"127.0.0.1","backupId":"2026-12-31_18-20-16-098","backupPath":"/mnt/.local/state/opsgate/backups/web-1/2026-12-31_18-20-16-098","manifest":{"serverName":"web-1","provider":"hetzner","serverId":"4712","timestamp":"2026-12-31_18-20-16-098","coolifyVersion":"n/a","createdBy":"opsgate 0.2.0","files":["bare-config.tar.gz"],"mode":"bare","checksums":{"bare-config.tar.gz":{"size":166,"sha256":"d999d739bd836ba3bd6fce0c581ce5dd662f6c84e274e04fa65cba4e1e1bc3d6"}}},"notes":["It is not encrypted and may hold secrets. Only this account can read it."],"suggested_actions":[{"command":"server_backup {\"action\":\"backup-list\",\"server\":\"web-1\"}","reason":"See all backups."}],"plan_id":"ed4f6d4cb287","changed":true}', '', NULL);
INSERT INTO released_state.pins VALUES ('hetzner-4712.hostkey', 'hetzner-4712 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIClqoMdWD8saqsDzf5wXVT885rOcSsbtMl7bFDGmcVBW
');
INSERT INTO released_state.plan_secrets VALUES ('20e11ade3bf4', 'call', '{"arguments":{"host":"local","path":"/mnt/files/pending","content":"after\n"},"role":"admin","transport":"cli","unfinished":false,"offers_preview":false}', 2114101213470);
INSERT INTO released_state.plan_secrets VALUES ('20e11ade3bf4', 'basis', '{"facts":{"content":"39ac18d5a2050068","owner and mode":"55e6bdc39aedb928","lock local path /mnt/files/pending":"60c9d2b060f2f71b","target local path /mnt/files/pending":"a4794e4d4a284aa8"},"locks":[{"scope":"local","item":"path /mnt/files/pending","label":"/mnt/files/pending on local"}],"shown":[],"reach":{"allows":["file_write: path /mnt/files/pending on local"],"tolerates":[]}}', 2114101213470);
INSERT INTO released_state.plan_secrets VALUES ('20e11ade3bf4', 'view', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/pending on local.","arguments":{"host":"local","path":"/mnt/files/pending"},"targets":[{"kind":"path","name":"/mnt/files/pending","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/pending","diff":"--- /mnt/files/pending\n+++ /mnt/files/pending\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"bef17a39cde9294c"}', 2114101213470);
INSERT INTO released_state.plan_secrets VALUES ('675621ebe1ef', 'call', '{"arguments":{"host":"local","path":"/mnt/files/approved","content":"after\n"},"role":"admin","transport":"cli","unfinished":false,"offers_preview":false}', 2114101213653);
INSERT INTO released_state.plan_secrets VALUES ('675621ebe1ef', 'basis', '{"facts":{"content":"39ac18d5a2050068","owner and mode":"55e6bdc39aedb928","lock local path /mnt/files/approved":"60c9d2b060f2f71b","target local path /mnt/files/approved":"a4794e4d4a284aa8"},"locks":[{"scope":"local","item":"path /mnt/files/approved","label":"/mnt/files/approved on local"}],"shown":[],"reach":{"allows":["file_write: path /mnt/files/approved on local"],"tolerates":[]}}', 2114101213653);
INSERT INTO released_state.plan_secrets VALUES ('675621ebe1ef', 'view', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/approved on local.","arguments":{"host":"local","path":"/mnt/files/approved"},"targets":[{"kind":"path","name":"/mnt/files/approved","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/approved","diff":"--- /mnt/files/approved\n+++ /mnt/files/approved\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"314682979eeb0938"}', 2114101213653);
INSERT INTO released_state.plan_secrets VALUES ('6526e91bfd21', 'undo', '{"tool":"file_write","arguments":{"host":"local","path":"/mnt/files/applied"},"restore":{"written_sum":"7b9a72466d3960eb2aacccfc848939453490db0678bd4725def3f789b891c919","hex":"6265666f72650a","mode":33188,"uid":0,"gid":0}}', 1801333214498);
INSERT INTO released_state.plan_secrets VALUES ('79a8ea20f01f', 'undo', '{"tool":"server_manage","arguments":{"action":"destroy","server":"4712"}}', 1801333215647);
INSERT INTO released_state.plans VALUES ('20e11ade3bf4', 'pending', 'root', 'user', 'file_write', 'local', 'red', '6d2c934af144eaa4978988d64541b680b1442fd1ba42803bdd05a6149e08e0f7', 'bef17a39cde9294cda0dc2e22746ad2fde7dbe58e040e29d609bb501da535d5c', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/pending on local.","arguments":{"host":"local","path":"/mnt/files/pending","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/pending","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/pending","diff":"--- /mnt/files/pending\n+++ /mnt/files/pending\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"bef17a39cde9294c"}', 1798741213470, 2114101213470, NULL, NULL, NULL, NULL, 0, 153125002487697, NULL, NULL, NULL, 'compat-6529b27f', '9a136973-276d-4d5b-b6f0-aa229298cccc', NULL, NULL, 0, 'local', 1, 0, 0, NULL, NULL, NULL);
INSERT INTO released_state.plans VALUES ('2bf10263c157', 'denied', 'root', 'user', 'file_write', 'local', 'red', '7dbe7ec34d6a3ac352df61ac9a4cffe6728d3699224458dad25662475a2e8e1f', '1b65d87bf478a0ddbee6972cbc5ec2b7572f5c474f861ece1172eeaf42ea84d5', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/denied on local.","arguments":{"host":"local","path":"/mnt/files/denied","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/denied","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/denied","diff":"--- /mnt/files/denied\n+++ /mnt/files/denied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"1b65d87bf478a0dd"}', 1798741213828, 2114101213828, NULL, 'root', 'terminal', NULL, 0, 71418793332223, NULL, NULL, NULL, 'compat-6529b27f', '9a136973-276d-4d5b-b6f0-aa229298cccc', NULL, NULL, 0, 'local', 1, 0, 0, NULL, NULL, NULL);
INSERT INTO released_state.plans VALUES ('6526e91bfd21', 'applied', 'root', 'user', 'file_write', 'local', 'red', 'c724b3b90c873fd9348900eaf5b95fd35f03796f34efc4cefa6cc7c5c15335a5', 'af6ba81008f2620346f770b363a7f652da0bbda796c280b17617e140b7260081', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/applied on local.","arguments":{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/applied","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/applied","diff":"--- /mnt/files/applied\n+++ /mnt/files/applied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"af6ba81008f26203"}', 1798741213991, 2114101213991, NULL, 'root', '--yes', NULL, 0, 30342228513326, NULL, '{"success":true,"message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","path":"/mnt/files/applied","size_bytes":6,"mode":"0644","plan_id":"6526e91bfd21","changed":true,"undoable":true}', 1798741214498, 'compat-6529b27f', '9a136973-276d-4d5b-b6f0-aa229298cccc', NULL, NULL, 0, 'local', 1, 0, 0, NULL, NULL, NULL);
INSERT INTO released_state.plans VALUES ('675621ebe1ef', 'approved', 'root', 'user', 'file_write', 'local', 'red', 'e7dc2f0e319786d5e06d1ce56379b699a7f0f96d7f28d556a9dda96cbc94acc6', '314682979eeb09388956c4cbd67416fa54e7dfd1f9fd5fe3cf4f930b98834138', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/approved on local.","arguments":{"host":"local","path":"/mnt/files/approved","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/approved","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/approved","diff":"--- /mnt/files/approved\n+++ /mnt/files/approved\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"314682979eeb0938"}', 1798741213653, 2114101213653, NULL, 'root', '--yes', NULL, 0, 63563489827731, NULL, NULL, NULL, 'compat-6529b27f', '9a136973-276d-4d5b-b6f0-aa229298cccc', NULL, NULL, 0, 'local', 1, 0, 0, NULL, NULL, NULL);
INSERT INTO released_state.plans VALUES ('79a8ea20f01f', 'applied', 'root', 'user', 'server_provision', NULL, 'red', '45febba5e5c78c573d4734772bb57b795728a466933b0cd7dbe4c0c88e2b423e', '8febfff41d5a4a38203e9b9a805a746a77132fd059cf1db815cf9ed7887a723c', '{"mode":"plan","tool":"server_provision","tier":"red","description":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","arguments":{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"},"targets":[{"kind":"server","name":"web-1"},{"kind":"host","name":"web-1","affected_only":true}],"changes":[{"action":"create","resource_type":"server","resource_id":"web-1","after":{"provider":"hetzner","region":"nbg1","size":"cax11: 2 vCPU, 4 GB of memory, 40 GB of disk","system":"Ubuntu 24.04","first_boot":"upgrades packages; starts ufw, fail2ban and unattended-upgrades","login_with":"/tmp/sshd-qlaX9T/key"},"price":"€4.99/mo","price_parts":"server 4.49 + IPv4 address 0.50, with VAT","price_monthly":4.99,"price_currency":"EUR"}],"warnings":["It is billed until it is destroyed, also while it is switched off."],"preflight_passed":true,"undoable":true,"undo":"Destroy it. The time that it ran is billed.","fingerprint":"8febfff41d5a4a38"}', 1798741215264, 2114101215264, NULL, 'root', '--yes', NULL, 0, 25914501295860, 'f2feb756-f2d7-4671-9c35-1f0e19b75470', '{"success":true,"message":"web-1 is ready at 127.0.0.1: it answers over SSH.","server":{"name":"web-1","ip":"127.0.0.1","provider":"hetzner","region":"nbg1","size":"cax11","id":"4712","mode":"bare","state":"ready","createdAt":"2026-12-31T18:20:15.409Z"},"price":"€4.99/mo","firstBoot":"unseen","notes":["Its first-boot script left no trace, so what that sets up may be missing."],"suggested_actions":[{"command":"server_secure {\"action\":\"secure-audit\",\"server\":\"web-1\"}","reason":"Shows what is left to harden."}],"plan_id":"79a8ea20f01f","changed":true,"undoable":true}', 1798741215647, NULL, NULL, NULL, NULL, 0, '', 1, 0, 0, NULL, NULL, NULL);
INSERT INTO released_state.plans VALUES ('ed4f6d4cb287', 'applied', 'root', 'user', 'server_backup', NULL, 'yellow', '4aa4c4e0d60b80678869152a2e9ed0df943f13f74f0b306aeb7e4a1a926d54e1', '9c5940dc02085fea05f7d8fd4b17ca7e217f6e34802ba77d5ddb58816e885105', '{"mode":"plan","tool":"server_backup","tier":"yellow","description":"Copy from web-1 to this machine: /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","arguments":{"action":"backup-create","server":"web-1"},"targets":[{"kind":"server","name":"web-1"},{"kind":"host","name":"web-1","host":"web-1"}],"changes":[{"action":"create","resource_type":"backup","resource_id":"/mnt/.local/state/opsgate/backups/web-1"}],"warnings":[],"preflight_passed":true,"undoable":false,"undo":"It changes nothing on the server. Delete the backup''s folder to be rid of it.","fingerprint":"9c5940dc02085fea"}', 1798741215865, 2114101215865, NULL, NULL, NULL, NULL, 0, 72456268776405, '7354bc23-1396-4c8e-8f1b-611737ade1b3', '{"success":true,"message":"Made and checked backup 2026-12-31_18-20-16-098 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","server":"web-1","ip":"127.0.0.1","backupId":"2026-12-31_18-20-16-098","backupPath":"/mnt/.local/state/opsgate/backups/web-1/2026-12-31_18-20-16-098","manifest":{"serverName":"web-1","provider":"hetzner","serverId":"4712","timestamp":"2026-12-31_18-20-16-098","coolifyVersion":"n/a","createdBy":"opsgate 0.2.0","files":["bare-config.tar.gz"],"mode":"bare","checksums":{"bare-config.tar.gz":{"size":166,"sha256":"d999d739bd836ba3bd6fce0c581ce5dd662f6c84e274e04fa65cba4e1e1bc3d6"}}},"notes":["It is not encrypted and may hold secrets. Only this account can read it."],"suggested_actions":[{"command":"server_backup {\"action\":\"backup-list\",\"server\":\"web-1\"}","reason":"See all backups."}],"plan_id":"ed4f6d4cb287","changed":true}', 1798741216299, 'compat-6529b27f', '9a136973-276d-4d5b-b6f0-aa229298cccc', NULL, NULL, 0, 'web-1', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO released_state.servers VALUES ('ab0c71f3b85ce4e0', 'web-1', 'hetzner', '4712', '127.0.0.1', 'nbg1', 'cax11', 'bare', 'ready', 'opsgate-b0b659e1c621417b052c', 43825, '/tmp/sshd-qlaX9T/key', 1798741215409, 0);
INSERT INTO released_state.store_format VALUES (11);
INSERT INTO released_state.tokens VALUES ('16fae05de1007e5ea7d2b7c10cf1812c512f236b38595a23288f4dcaacef2647', 'model', 'operator', 0, 'local', 1798741214579, 0, 0, 0, 0, 11);
INSERT INTO released_state.tokens VALUES ('083b0fe6519ec002652518fbab962956fb970e57df5f1f73569f63ddf7c3e0a5', 'on-call', 'admin', 1, '', 1798741214603, 0, 0, 0, 0, 12);
INSERT INTO released_state.tokens VALUES ('3128f1a17cd77a5a81f9882bd7d3136849aff5a0122260b7e2d0345b479b855c', 'old', 'admin', 0, '', 1798741214628, 0, 1798741214653, 0, 0, 13);
ALTER TABLE ONLY released_state.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (host, check_id);
ALTER TABLE ONLY released_state.audit_hosts
    ADD CONSTRAINT audit_hosts_pkey PRIMARY KEY (name, record);
ALTER TABLE ONLY released_state.audit_lapsing
    ADD CONSTRAINT audit_lapsing_pkey PRIMARY KEY (record);
ALTER TABLE ONLY released_state.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY released_state.audit_spans
    ADD CONSTRAINT audit_spans_pkey PRIMARY KEY (last_seq);
ALTER TABLE ONLY released_state.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (host);
ALTER TABLE ONLY released_state.constants
    ADD CONSTRAINT constants_pkey PRIMARY KEY (name);
ALTER TABLE ONLY released_state.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released_state.idempotency
    ADD CONSTRAINT idempotency_pkey PRIMARY KEY (principal, key);
ALTER TABLE ONLY released_state.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released_state.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (scope, item);
ALTER TABLE ONLY released_state.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY released_state.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY released_state.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (webhook, subject);
ALTER TABLE ONLY released_state.past_alerts
    ADD CONSTRAINT past_alerts_pkey PRIMARY KEY (host, id);
ALTER TABLE ONLY released_state.pins
    ADD CONSTRAINT pins_pkey PRIMARY KEY (name);
ALTER TABLE ONLY released_state.plan_secrets
    ADD CONSTRAINT plan_secrets_pkey PRIMARY KEY (plan_id, name);
ALTER TABLE ONLY released_state.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released_state.role_runs
    ADD CONSTRAINT role_runs_pkey PRIMARY KEY (host, role, applied);
ALTER TABLE ONLY released_state.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (host, "time");
ALTER TABLE ONLY released_state.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY released_state.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY released_state.unsettled
    ADD CONSTRAINT unsettled_pkey PRIMARY KEY (scope, item);
CREATE INDEX audit_without_reads ON released_state.audit USING btree (seq) WHERE ((tier <> 'green'::text) OR (outcome = 'refused'::text));
CREATE INDEX idempotency_by_plan ON released_state.idempotency USING btree (plan_id);
CREATE INDEX jobs_by_plan ON released_state.jobs USING btree (plan_id);
CREATE INDEX jobs_by_state ON released_state.jobs USING btree (state);
CREATE INDEX locks_by_plan ON released_state.locks USING btree (plan_id);
CREATE INDEX plan_secrets_by_expiry ON released_state.plan_secrets USING btree (expires);
CREATE INDEX plans_by_age ON released_state.plans USING btree (created, id);
CREATE INDEX plans_by_earliest ON released_state.plans USING btree (state, ((created - (expires - created))));
CREATE INDEX plans_by_request ON released_state.plans USING btree (request);
CREATE INDEX plans_by_state ON released_state.plans USING btree (state, expires);
CREATE INDEX plans_by_state_and_age ON released_state.plans USING btree (state, created, id);
CREATE INDEX plans_by_undo ON released_state.plans USING btree (undo_of) WHERE (undo_of IS NOT NULL);
CREATE INDEX plans_lapsing ON released_state.plans USING btree (expires) WHERE ((kept = 0) AND (state <> ALL (ARRAY['draft'::text, 'pending'::text, 'approved'::text, 'running'::text])) AND (strpos(id, '-'::text) = 0));
CREATE INDEX samples_by_time ON released_state.samples USING btree ("time");
CREATE UNIQUE INDEX servers_by_id ON released_state.servers USING btree (provider, id) WHERE (state = ANY (ARRAY['pending'::text, 'ready'::text]));
CREATE UNIQUE INDEX servers_by_name ON released_state.servers USING btree (name) WHERE (state = ANY (ARRAY['pending'::text, 'ready'::text]));
