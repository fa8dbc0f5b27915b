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
CREATE TABLE released_state.audit_spans (
    last_seq bigint NOT NULL,
    first_seq bigint NOT NULL,
    earliest bigint NOT NULL,
    latest bigint NOT NULL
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
    reach text COLLATE pg_catalog."C"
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
    boot text COLLATE pg_catalog."C"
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
    seen_expired bigint DEFAULT 0 NOT NULL
);
CREATE TABLE released_state.unsettled (
    scope text NOT NULL COLLATE pg_catalog."C",
    item text NOT NULL COLLATE pg_catalog."C",
    plan_id text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO released_state.audit VALUES (1, 1798685623034, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/pending","content":"(6 bytes)"}', 228, '02a61a4e8544', '{"code":"APPROVAL_REQUIRED","message":"Plan 02a61a4e8544 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '06c32be4dbdce71ceb915be9e4df7167960d9329d2b6aba7479f22dd81309507');
INSERT INTO released_state.audit VALUES (2, 1798685623359, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/approved","content":"(6 bytes)"}', 266, 'e1704efa1747', '{"code":"APPROVAL_REQUIRED","message":"Plan e1704efa1747 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '0bfa7465c936e6d823be3b375854fca09c64d6db4885281b623316ef2f9ef891');
INSERT INTO released_state.audit VALUES (3, 1798685623578, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/denied","content":"(6 bytes)"}', 170, '30fe43705764', '{"code":"APPROVAL_REQUIRED","message":"Plan 30fe43705764 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', 'f8317acacb4bc21662fb6c5c58bf6b40e3643ae543443b31a7847a03fa7a4e52');
INSERT INTO released_state.audit VALUES (4, 1798685624027, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 346, '21c8a052c795', '{"code":"APPROVAL_REQUIRED","message":"Plan 21c8a052c795 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '2e4716f38c58a656b77f9ebae2d2cc2bd54d6e7b264e707d9b21a7011f2e6341');
INSERT INTO released_state.audit VALUES (5, 1798685624212, 'root', 'user', 'approve', 'local', 'red', 'ok', '{"plan_id":"e1704efa1747"}', 0, 'e1704efa1747', '{"via":"--yes","message":"Change /mnt/files/approved on local.","gate":"compat-6529b27f"}', '963547a13e19fd12e6e20e59f6a8ef1bf9099ed9737503ce22ea8b0b13dee04a');
INSERT INTO released_state.audit VALUES (6, 1798685624316, 'root', 'user', 'deny', 'local', 'red', 'ok', '{"plan_id":"30fe43705764"}', 0, '30fe43705764', '{"via":"terminal","message":"Change /mnt/files/denied on local.","gate":"compat-6529b27f"}', '7a6d51a89a5d9e7389d6eb178f04ba78ec948c19dfb092d3f247b2c8d7eb4aa3');
INSERT INTO released_state.audit VALUES (7, 1798685624422, 'root', 'user', 'approve', 'local', 'red', 'ok', '{"plan_id":"21c8a052c795"}', 0, '21c8a052c795', '{"via":"--yes","message":"Change /mnt/files/applied on local.","gate":"compat-6529b27f"}', '2b4412493a62eb65eb15693185ce43fc6ff15df7ee912c6f2d5ed3be3a1f338f');
INSERT INTO released_state.audit VALUES (8, 1798685624731, 'root', 'user', 'file_write', 'local', 'red', 'intent', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 197, '21c8a052c795', '{"approved_by":"root","approved_via":"--yes","changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/applied","diff":"--- /mnt/files/applied\n+++ /mnt/files/applied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"message":"Change /mnt/files/applied on local.","gate":"compat-6529b27f"}', 'afe0835aa46f07c691b9923439d739c0696a18eb6749d7fe3d0bcde4b2dab7dc');
INSERT INTO released_state.audit VALUES (9, 1798685624856, 'root', 'user', 'file_write', 'local', 'red', 'ok', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 320, '21c8a052c795', '{"approved_by":"root","approved_via":"--yes","message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","gate":"compat-6529b27f"}', '2a0e453c1c1d5e4b47400dce7be588cc942d22cf90ab5540b4344c84d4db1873');
INSERT INTO released_state.audit VALUES (10, 1798685624860, 'root', 'user', 'plan_apply', 'local', 'yellow', 'ok', '{"plan_id":"21c8a052c795"}', 388, '21c8a052c795', '{"message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","gate":"compat-6529b27f"}', '5dd48b38cfe15c53a4d40e6a7687decff826092235c7c25b62694a25ae89781e');
INSERT INTO released_state.audit VALUES (11, 1798685624978, 'root', 'user', 'file_read', 'local', 'green', 'refused', '{"host":"local","path":"/etc/shadow"}', 0, NULL, '{"code":"PERMISSION_DENIED","rule":"files.secret","message":"The content of /etc/shadow may not be read or written: it is a secret.","gate":"compat-6529b27f"}', '178bcaf46ce9ac426653b31d8e4ddab9241bb221e2c571131b36f7a27dca431d');
INSERT INTO released_state.audit VALUES (12, 1798685625092, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"model","role":"operator","approver":false,"hosts":["local"]}', 0, NULL, '{"gate":"compat-6529b27f"}', 'e26c2aceeb4fa7f0d144bd08bb0b2f44afb72138993f6e1a828bfea6fe12a7a8');
INSERT INTO released_state.audit VALUES (13, 1798685625182, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"on-call","role":"admin","approver":true}', 0, NULL, '{"gate":"compat-6529b27f"}', 'b60cb04b42720ff7f7753b0eeff5f51ac12e6256f23547f238129ceb0066af3b');
INSERT INTO released_state.audit VALUES (14, 1798685625249, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"old","role":"admin","approver":false}', 0, NULL, '{"gate":"compat-6529b27f"}', 'd503cf430c1909ec00ae09abb26600f852226e9294881ad37354be2711b2b376');
INSERT INTO released_state.audit VALUES (15, 1798685625314, 'root', 'user', 'token_revoke', NULL, 'red', 'ok', '{"name":"old"}', 0, NULL, '{"gate":"compat-6529b27f"}', 'e96c12334bfeaf8fae4b0411a6f0045ec2d5e0e1e1b8bbd242b319670fe21502');
INSERT INTO released_state.audit VALUES (16, 1798685625991, 'root', 'user', 'approve', NULL, 'red', 'ok', '{"plan_id":"0058acb5d602"}', 0, '0058acb5d602', '{"via":"--yes","message":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","gate":"compat-6529b27f"}', '5b58da5e374fef6412e34f2180bbac3c4748fe569ef036fa09a2bed04f8287a3');
INSERT INTO released_state.audit VALUES (17, 1798685626037, 'root', 'user', 'server_provision', NULL, 'red', 'intent', '{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"}', 21, '0058acb5d602', '{"approved_by":"root","approved_via":"--yes","job_id":"5ab6bc46-59e2-4810-bb03-66fe0beea2ea","changes":[{"action":"create","resource_type":"server","resource_id":"web-1","after":{"provider":"hetzner","region":"nbg1","size":"cax11: 2 vCPU, 4 GB of memory, 40 GB of disk","system":"Ubuntu 24.04","first_boot":"upgrades packages; starts ufw, fail2ban and unattended-upgrades","login_with":"/tmp/sshd-btmBje/key"},"price":"€4.99/mo","price_parts":"server 4.49 + IPv4 address 0.50, with VAT","price_monthly":4.99,"price_currency":"EUR"}],"message":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","gate":"compat-6529b27f"}', '0be5bd17953d6395f9ac6a5b1aa65229cb4f3c8482c579bb26536fb32f1e3a2f');
INSERT INTO released_state.audit VALUES (18, 1798685626310, 'root', 'user', 'server_provision', NULL, 'red', 'ok', '{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"}', 293, '0058acb5d602', '{"approved_by":"root","approved_via":"--yes","job_id":"5ab6bc46-59e2-4810-bb03-66fe0beea2ea","message":"web-1 is ready at 127.0.0.1: it answers over SSH.","gate":"compat-6529b27f"}', '5d41c7be906a544caea70a86e79007ade4b20f19488f220edfb57eaf71a04d08');
INSERT INTO released_state.audit VALUES (19, 1798685627037, 'root', 'user', 'server_backup', NULL, 'yellow', 'intent', '{"action":"backup-create","server":"web-1"}', 286, 'a56b02c706eb', '{"job_id":"9ed83063-f3d4-4708-a387-16b0cfe6a277","changes":[{"action":"create","resource_type":"backup","resource_id":"/mnt/.local/state/opsgate/backups/web-1"}],"message":"Copy from web-1 to this machine: /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","gate":"compat-6529b27f"}', '67487e30badea82c2fd66d13e885b1eede05f26c822d4372291de935b78a61fb');
INSERT INTO released_state.audit VALUES (20, 1798685627310, 'root', 'user', 'server_backup', NULL, 'yellow', 'ok', '{"action":"backup-create","server":"web-1"}', 560, 'a56b02c706eb', '{"job_id":"9ed83063-f3d4-4708-a387-16b0cfe6a277","message":"Made and checked backup 2026-12-31_02-53-47-037 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","gate":"compat-6529b27f"}', '779bb30ae4b64a4e6d2985211d2d6ab815955f7af4271cec24551e0381e14bb6');
INSERT INTO released_state.constants VALUES ('secret', '2ce5e746-0afd-4858-8bf6-f8a94eaf1753');
INSERT INTO released_state.idempotency VALUES ('root', 'pending', '6d2c934af144eaa4978988d64541b680b1442fd1ba42803bdd05a6149e08e0f7', '02a61a4e8544');
INSERT INTO released_state.idempotency VALUES ('root', 'approved', 'e7dc2f0e319786d5e06d1ce56379b699a7f0f96d7f28d556a9dda96cbc94acc6', 'e1704efa1747');
INSERT INTO released_state.idempotency VALUES ('root', 'denied', '7dbe7ec34d6a3ac352df61ac9a4cffe6728d3699224458dad25662475a2e8e1f', '30fe43705764');
INSERT INTO released_state.idempotency VALUES ('root', 'applied', 'c724b3b90c873fd9348900eaf5b95fd35f03796f34efc4cefa6cc7c5c15335a5', '21c8a052c795');
INSERT INTO released_state.jobs VALUES ('5ab6bc46-59e2-4810-bb03-66fe0beea2ea', '0058acb5d602', 'success', 'root', 'admin', 'user', 'server_provision', NULL, 1, 0, 99414604968357, 1798685625994, 1798685626328, 25, 'Waiting for Hetzner to start web-1, id 4712', '{"success":true,"message":"web-1 is ready at 127.0.0.1: it answers over SSH.","server":{"name":"web-1","ip":"127.0.0.1","provider":"hetzner","region":"nbg1","size":"cax11","id":"4712","mode":"bare","state":"ready","createdAt":"2026-12-31T02:53:46.046Z"},"price":"€4.99/mo","firstBoot":"unseen","notes":["Its first-boot script left no trace, so what that sets up may be missing."],"suggested_actions":[{"command":"server_secure {\"action\":\"secure-audit\",\"server\":\"web-1\"}","reason":"Shows what is left to harden."}],"plan_id":"0058acb5d602","changed":true,"undoable":true}', '');
INSERT INTO released_state.jobs VALUES ('9ed83063-f3d4-4708-a387-16b0cfe6a277', 'a56b02c706eb', 'success', 'root', 'admin', 'user', 'server_backup', NULL, 1, 0, 72604149644566, 1798685626721, 1798685627312, NULL, NULL, '{"success":true,"message":"Made and checked backup 2026-12-31_02-53-47-037 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","server":"web-1","ip":"127.0.0.1","backupId":"2026-12-31_02-53-47-037","backupPath":"/mnt/.local/state/opsgate/backups/web-1/2026-12-31_02-53-47-037","manifest":{"serverName":"web-1","provider":"hetzner","serverId":"4712","timestamp":"2026-12-31_02-53-47-037","coolifyVersion":"n/a","createdBy":"opsgate 0.1.0","files":["bare-config.tar.gz"],"mode":"bare","checksums":{"bare-config.tar.gz":{"size":165,"sha256":"98cf4d92bf6602918af2516b57e36e47ad81c547ae06fc2d3abd4fb8c74586b3"}}},"notes":["It is not encrypted and may hold secrets. Only this account can read it."],"suggested_actions":[{"command":"server_backup {\"action\":\"backup-list\",\"server\":\"web-1\"}","reason":"See all backups."}],"plan_id":"a56b02c706eb","changed":true}', '');
INSERT INTO released_state.pins VALUES ('hetzner-4712.hostkey', 'hetzner-4712 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEOmcEP9G/mEOfksm2j8O3pJ2EJOSL1liKQMYvQvm2HG
');
INSERT INTO released_state.plan_secrets VALUES ('02a61a4e8544', 'call', '{"arguments":{"host":"local","path":"/mnt/files/pending","content":"after\n"}}', 2114045623025);
INSERT INTO released_state.plan_secrets VALUES ('02a61a4e8544', 'view', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/pending on local.","arguments":{"host":"local","path":"/mnt/files/pending"},"targets":[{"kind":"path","name":"/mnt/files/pending","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/pending","diff":"--- /mnt/files/pending\n+++ /mnt/files/pending\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"0daa86d1cb815087"}', 2114045623025);
INSERT INTO released_state.plan_secrets VALUES ('e1704efa1747', 'call', '{"arguments":{"host":"local","path":"/mnt/files/approved","content":"after\n"}}', 2114045623345);
INSERT INTO released_state.plan_secrets VALUES ('e1704efa1747', 'view', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/approved on local.","arguments":{"host":"local","path":"/mnt/files/approved"},"targets":[{"kind":"path","name":"/mnt/files/approved","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/approved","diff":"--- /mnt/files/approved\n+++ /mnt/files/approved\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"887f03e5a461410c"}', 2114045623345);
INSERT INTO released_state.plan_secrets VALUES ('21c8a052c795', 'undo', '{"tool":"file_write","arguments":{"host":"local","path":"/mnt/files/applied"},"restore":{"written_sum":"7b9a72466d3960eb2aacccfc848939453490db0678bd4725def3f789b891c919","hex":"6265666f72650a","mode":33188,"uid":0,"gid":0}}', 1801277624857);
INSERT INTO released_state.plan_secrets VALUES ('0058acb5d602', 'undo', '{"tool":"server_manage","arguments":{"action":"destroy","server":"4712"}}', 1801277626310);
INSERT INTO released_state.plans VALUES ('02a61a4e8544', 'pending', 'root', 'user', 'file_write', 'local', 'red', '6d2c934af144eaa4978988d64541b680b1442fd1ba42803bdd05a6149e08e0f7', '0daa86d1cb815087852e7c1252aa3ec81c0914f9093812c6742b21c4bb91c83a', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/pending on local.","arguments":{"host":"local","path":"/mnt/files/pending","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/pending","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/pending","diff":"--- /mnt/files/pending\n+++ /mnt/files/pending\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"0daa86d1cb815087"}', 1798685623025, 2114045623025, NULL, NULL, NULL, NULL, 0, 236990123354044, NULL, NULL, NULL, 'compat-6529b27f', 'edded7b7-8a92-4506-8ebc-444a0c5bd8b6');
INSERT INTO released_state.plans VALUES ('e1704efa1747', 'approved', 'root', 'user', 'file_write', 'local', 'red', 'e7dc2f0e319786d5e06d1ce56379b699a7f0f96d7f28d556a9dda96cbc94acc6', '887f03e5a461410c7f3889eb051eeb0e8ce651c010c639b2c6790e2975418598', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/approved on local.","arguments":{"host":"local","path":"/mnt/files/approved","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/approved","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/approved","diff":"--- /mnt/files/approved\n+++ /mnt/files/approved\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"887f03e5a461410c"}', 1798685623345, 2114045623345, NULL, 'root', '--yes', NULL, 0, 105249667361329, NULL, NULL, NULL, 'compat-6529b27f', 'edded7b7-8a92-4506-8ebc-444a0c5bd8b6');
INSERT INTO released_state.plans VALUES ('30fe43705764', 'denied', 'root', 'user', 'file_write', 'local', 'red', '7dbe7ec34d6a3ac352df61ac9a4cffe6728d3699224458dad25662475a2e8e1f', '929fe12520859f44df265e5a45402432bf089cc5f8c5c59aea43e916ddb2ecf5', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/denied on local.","arguments":{"host":"local","path":"/mnt/files/denied","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/denied","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/denied","diff":"--- /mnt/files/denied\n+++ /mnt/files/denied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"929fe12520859f44"}', 1798685623571, 2114045623571, NULL, 'root', 'terminal', NULL, 0, 93614570501318, NULL, NULL, NULL, 'compat-6529b27f', 'edded7b7-8a92-4506-8ebc-444a0c5bd8b6');
INSERT INTO released_state.plans VALUES ('21c8a052c795', 'applied', 'root', 'user', 'file_write', 'local', 'red', 'c724b3b90c873fd9348900eaf5b95fd35f03796f34efc4cefa6cc7c5c15335a5', '40a65ea6b30ebdf583046937f44cd4592037068619a38775bf0164105f45c5ad', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/applied on local.","arguments":{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/applied","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/applied","diff":"--- /mnt/files/applied\n+++ /mnt/files/applied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"40a65ea6b30ebdf5"}', 1798685623952, 2114045623952, NULL, 'root', '--yes', NULL, 0, 78824629529624, NULL, '{"success":true,"message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","path":"/mnt/files/applied","size_bytes":6,"plan_id":"21c8a052c795","changed":true,"undoable":true}', 1798685624856, 'compat-6529b27f', 'edded7b7-8a92-4506-8ebc-444a0c5bd8b6');
INSERT INTO released_state.plans VALUES ('0058acb5d602', 'applied', 'root', 'user', 'server_provision', NULL, 'red', '45febba5e5c78c573d4734772bb57b795728a466933b0cd7dbe4c0c88e2b423e', '76778507a45568f54fea66e0c1816e5385b5e76347ddf0817c241530dde25f09', '{"mode":"plan","tool":"server_provision","tier":"red","description":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","arguments":{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"},"targets":[{"kind":"server","name":"web-1"},{"kind":"host","name":"web-1","affected_only":true}],"changes":[{"action":"create","resource_type":"server","resource_id":"web-1","after":{"provider":"hetzner","region":"nbg1","size":"cax11: 2 vCPU, 4 GB of memory, 40 GB of disk","system":"Ubuntu 24.04","first_boot":"upgrades packages; starts ufw, fail2ban and unattended-upgrades","login_with":"/tmp/sshd-btmBje/key"},"price":"€4.99/mo","price_parts":"server 4.49 + IPv4 address 0.50, with VAT","price_monthly":4.99,"price_currency":"EUR"}],"warnings":["It is billed until it is destroyed, also while it is switched off."],"preflight_passed":true,"undoable":true,"undo":"Destroy it. The time that it ran is billed.","fingerprint":"76778507a45568f5"}', 1798685625987, 2114045625987, NULL, 'root', '--yes', NULL, 0, 99414604968357, '5ab6bc46-59e2-4810-bb03-66fe0beea2ea', '{"success":true,"message":"web-1 is ready at 127.0.0.1: it answers over SSH.","server":{"name":"web-1","ip":"127.0.0.1","provider":"hetzner","region":"nbg1","size":"cax11","id":"4712","mode":"bare","state":"ready","createdAt":"2026-12-31T02:53:46.046Z"},"price":"€4.99/mo","firstBoot":"unseen","notes":["Its first-boot script left no trace, so what that sets up may be missing."],"suggested_actions":[{"command":"server_secure {\"action\":\"secure-audit\",\"server\":\"web-1\"}","reason":"Shows what is left to harden."}],"plan_id":"0058acb5d602","changed":true,"undoable":true}', 1798685626310, NULL, NULL);
INSERT INTO released_state.plans VALUES ('a56b02c706eb', 'applied', 'root', 'user', 'server_backup', NULL, 'yellow', '4aa4c4e0d60b80678869152a2e9ed0df943f13f74f0b306aeb7e4a1a926d54e1', '3b2ec91fdb5d48b8b4ec02693bc712e00265b801e57d2b75f1b6890627a83219', '{"mode":"plan","tool":"server_backup","tier":"yellow","description":"Copy from web-1 to this machine: /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","arguments":{"action":"backup-create","server":"web-1"},"targets":[{"kind":"server","name":"web-1"},{"kind":"host","name":"web-1","host":"web-1"}],"changes":[{"action":"create","resource_type":"backup","resource_id":"/mnt/.local/state/opsgate/backups/web-1"}],"warnings":[],"preflight_passed":true,"undoable":false,"undo":"It changes nothing on the server. Delete the backup''s folder to be rid of it.","fingerprint":"3b2ec91fdb5d48b8"}', 1798685626690, 2114045626690, NULL, NULL, NULL, NULL, 0, 72604149644566, '9ed83063-f3d4-4708-a387-16b0cfe6a277', '{"success":true,"message":"Made and checked backup 2026-12-31_02-53-47-037 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","server":"web-1","ip":"127.0.0.1","backupId":"2026-12-31_02-53-47-037","backupPath":"/mnt/.local/state/opsgate/backups/web-1/2026-12-31_02-53-47-037","manifest":{"serverName":"web-1","provider":"hetzner","serverId":"4712","timestamp":"2026-12-31_02-53-47-037","coolifyVersion":"n/a","createdBy":"opsgate 0.1.0","files":["bare-config.tar.gz"],"mode":"bare","checksums":{"bare-config.tar.gz":{"size":165,"sha256":"98cf4d92bf6602918af2516b57e36e47ad81c547ae06fc2d3abd4fb8c74586b3"}}},"notes":["It is not encrypted and may hold secrets. Only this account can read it."],"suggested_actions":[{"command":"server_backup {\"action\":\"backup-list\",\"server\":\"web-1\"}","reason":"See all backups."}],"plan_id":"a56b02c706eb","changed":true}', 1798685627310, 'compat-6529b27f', 'edded7b7-8a92-4506-8ebc-444a0c5bd8b6');
INSERT INTO released_state.servers VALUES ('90eec2b1cd6d9fd0', 'web-1', 'hetzner', '4712', '127.0.0.1', 'nbg1', 'cax11', 'bare', 'ready', 'opsgate-bb9b93da1a5e9c22926b', 36925, '/tmp/sshd-btmBje/key', 1798685626046, 0);
INSERT INTO released_state.store_format VALUES (6);
INSERT INTO released_state.tokens VALUES ('fac45b7d671145eb966632beff64ba8a2a9fe19f4e8d03c4eeb039d2b040fc27', 'model', 'operator', 0, 'local', 1798685625091, 0, 0, 0, 0);
INSERT INTO released_state.tokens VALUES ('924e22e3139851a443691224553a596e351aaa082e21531f9773ce11fb3c6de3', 'on-call', 'admin', 1, '', 1798685625180, 0, 0, 0, 0);
INSERT INTO released_state.tokens VALUES ('d5d83699f13fb44d6fc94e3fef5f0de85b8b15cff20ff853f27b8421026c203b', 'old', 'admin', 0, '', 1798685625247, 0, 1798685625313, 0, 0);
ALTER TABLE ONLY released_state.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (host, check_id);
ALTER TABLE ONLY released_state.audit_hosts
    ADD CONSTRAINT audit_hosts_pkey PRIMARY KEY (name, record);
ALTER TABLE ONLY released_state.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY released_state.audit_spans
    ADD CONSTRAINT audit_spans_pkey PRIMARY KEY (last_seq);
ALTER TABLE ONLY released_state.constants
    ADD CONSTRAINT constants_pkey PRIMARY KEY (name);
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
CREATE INDEX jobs_by_state ON released_state.jobs USING btree (state);
CREATE INDEX locks_by_plan ON released_state.locks USING btree (plan_id);
CREATE INDEX plan_secrets_by_expiry ON released_state.plan_secrets USING btree (expires);
CREATE INDEX plans_by_request ON released_state.plans USING btree (request);
CREATE INDEX plans_by_state ON released_state.plans USING btree (state, expires);
CREATE INDEX plans_by_undo ON released_state.plans USING btree (undo_of) WHERE (undo_of IS NOT NULL);
CREATE INDEX samples_by_time ON released_state.samples USING btree ("time");
CREATE UNIQUE INDEX servers_by_id ON released_state.servers USING btree (provider, id) WHERE (state = ANY (ARRAY['pending'::text, 'ready'::text]));
CREATE UNIQUE INDEX servers_by_name ON released_state.servers USING btree (name) WHERE (state = ANY (ARRAY['pending'::text, 'ready'::text]));
