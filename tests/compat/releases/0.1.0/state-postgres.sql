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
INSERT INTO released_state.audit VALUES (1, 1798224673046, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/pending","content":"(6 bytes)"}', 613, 'f90db8c9ef86', '{"code":"APPROVAL_REQUIRED","message":"Plan f90db8c9ef86 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', 'c9b8c51fbee1e9fc5ce85825f8b31315447788cd9c2d9167b0a183a2b374bb77');
INSERT INTO released_state.audit VALUES (2, 1798224673426, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/approved","content":"(6 bytes)"}', 204, 'dffecf499f80', '{"code":"APPROVAL_REQUIRED","message":"Plan dffecf499f80 needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '07b775779591e6fd95e7d06888608d78ec04bd54f61422b3d94d4ee56b107f5c');
INSERT INTO released_state.audit VALUES (3, 1798224673857, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/denied","content":"(6 bytes)"}', 180, '6206deda6ebf', '{"code":"APPROVAL_REQUIRED","message":"Plan 6206deda6ebf needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', 'a4b110ad5e323fe00167a286f45f7ef83f3d88ae2241e706616deee62b06bd80');
INSERT INTO released_state.audit VALUES (4, 1798224674230, 'root', 'user', 'file_write', 'local', 'red', 'pending', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 199, 'ea3312a86e1d', '{"code":"APPROVAL_REQUIRED","message":"Plan ea3312a86e1d needs a person''s approval. Nothing was changed.","gate":"compat-6529b27f"}', '00b7031e33e52764f977b486e6f5fc5bfba10cfd38a8637a5e87e884150a283b');
INSERT INTO released_state.audit VALUES (5, 1798224674486, 'root', 'user', 'approve', 'local', 'red', 'ok', '{"plan_id":"dffecf499f80"}', 0, 'dffecf499f80', '{"via":"--yes","message":"Change /mnt/files/approved on local.","gate":"compat-6529b27f"}', 'ef6c17ca1e7d81acf5ccdcf6d4956231107b84f209cd3a272937640e6c7b0777');
INSERT INTO released_state.audit VALUES (6, 1798224674737, 'root', 'user', 'deny', 'local', 'red', 'ok', '{"plan_id":"6206deda6ebf"}', 0, '6206deda6ebf', '{"via":"terminal","message":"Change /mnt/files/denied on local.","gate":"compat-6529b27f"}', 'df6bf73e650110f4fc665ccd817227154602784656b58decfec627ab8c843733');
INSERT INTO released_state.audit VALUES (7, 1798224674975, 'root', 'user', 'approve', 'local', 'red', 'ok', '{"plan_id":"ea3312a86e1d"}', 0, 'ea3312a86e1d', '{"via":"--yes","message":"Change /mnt/files/applied on local.","gate":"compat-6529b27f"}', '87513e877cc4656fa0cf47404e54f069655f8abb657c4d223768ecca89fc1695');
INSERT INTO released_state.audit VALUES (8, 1798224675533, 'root', 'user', 'file_write', 'local', 'red', 'intent', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 200, 'ea3312a86e1d', '{"approved_by":"root","approved_via":"--yes","changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/applied","diff":"--- /mnt/files/applied\n+++ /mnt/files/applied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"message":"Change /mnt/files/applied on local.","gate":"compat-6529b27f"}', 'fef205477058d91286421013723d8e5d34bf713ddd1a2d5933cca837c011faca');
INSERT INTO released_state.audit VALUES (9, 1798224675728, 'root', 'user', 'file_write', 'local', 'red', 'ok', '{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"}', 399, 'ea3312a86e1d', '{"approved_by":"root","approved_via":"--yes","message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","gate":"compat-6529b27f"}', 'b6f6294a23d0e677cd8dcb024091867849b9d3e7186802a38fae95487b99cee1');
INSERT INTO released_state.audit VALUES (10, 1798224675731, 'root', 'user', 'plan_apply', 'local', 'yellow', 'ok', '{"plan_id":"ea3312a86e1d"}', 482, 'ea3312a86e1d', '{"message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","gate":"compat-6529b27f"}', 'd87a92faf1af025a4b5ed143a3e1e890c2846305e2b4338108df5bf4d09d1395');
INSERT INTO released_state.audit VALUES (11, 1798224675981, 'root', 'user', 'file_read', 'local', 'green', 'refused', '{"host":"local","path":"/etc/shadow"}', 0, NULL, '{"code":"PERMISSION_DENIED","rule":"files.secret","message":"The content of /etc/shadow may not be read or written: it is a secret.","gate":"compat-6529b27f"}', 'e3542668508ee4ed087fcbb03d5a852e6fd879a4e1edf94cc0a9303e861f22ae');
INSERT INTO released_state.audit VALUES (12, 1798224676280, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"model","role":"operator","approver":false,"hosts":["local"]}', 0, NULL, '{"gate":"compat-6529b27f"}', '0428636e95fcd35c24d86c52acb4be4ae6fc3a5590632add516df7499bdf9640');
INSERT INTO released_state.audit VALUES (13, 1798224676541, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"on-call","role":"admin","approver":true}', 0, NULL, '{"gate":"compat-6529b27f"}', '3b4902816731d923a7ec1b4c8654ceebe8255954223359d62fca6d90afba5cc1');
INSERT INTO released_state.audit VALUES (14, 1798224676802, 'root', 'user', 'token_add', NULL, 'red', 'ok', '{"name":"old","role":"admin","approver":false}', 0, NULL, '{"gate":"compat-6529b27f"}', '7047956c8657c775b1babe5387b27cb6421eb298d303bfce36e6f8399a50391f');
INSERT INTO released_state.audit VALUES (15, 1798224677014, 'root', 'user', 'token_revoke', NULL, 'red', 'ok', '{"name":"old"}', 0, NULL, '{"gate":"compat-6529b27f"}', '24e5523892c16ee9b76f8c87cd0adfbbc7c74c4de1aaddbcfb52cec4edfdb469');
INSERT INTO released_state.audit VALUES (16, 1798224677870, 'root', 'user', 'approve', NULL, 'red', 'ok', '{"plan_id":"d01d25c11413"}', 0, 'd01d25c11413', '{"via":"--yes","message":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","gate":"compat-6529b27f"}', '5dafe6f654c4bf5cec3e5e81a34b34c883009e9444ee77355712f5587517967c');
INSERT INTO released_state.audit VALUES (17, 1798224678154, 'root', 'user', 'server_provision', NULL, 'red', 'intent', '{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"}', 96, 'd01d25c11413', '{"approved_by":"root","approved_via":"--yes","job_id":"63d4d4e5-b5ec-4f07-b5a2-f59914d023e3","changes":[{"action":"create","resource_type":"server","resource_id":"web-1","after":{"provider":"hetzner","region":"nbg1","size":"cax11: 2 vCPU, 4 GB of memory, 40 GB of disk","system":"Ubuntu 24.04","first_boot":"upgrades packages; starts ufw, fail2ban and unattended-upgrades","login_with":"/tmp/sshd-wfDGR9/key"},"price":"€4.99/mo","price_parts":"server 4.49 + IPv4 address 0.50, with VAT","price_monthly":4.99,"price_currency":"EUR"}],"message":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","gate":"compat-6529b27f"}', '79e07f4f58a47168dbec8cca5c57a785e7a2283aa43036a9e96844afebbf0f8b');
INSERT INTO released_state.audit VALUES (18, 1798224678499, 'root', 'user', 'server_provision', NULL, 'red', 'ok', '{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"}', 446, 'd01d25c11413', '{"approved_by":"root","approved_via":"--yes","job_id":"63d4d4e5-b5ec-4f07-b5a2-f59914d023e3","message":"web-1 is ready at 127.0.0.1: it answers over SSH.","gate":"compat-6529b27f"}', '2afe2a940b21cd76f3418d7ab0a25b0f6fd101d3bfd0904dffe12ffa5279ef1c');
INSERT INTO released_state.audit VALUES (19, 1798224679797, 'root', 'user', 'server_backup', NULL, 'yellow', 'intent', '{"action":"backup-create","server":"web-1"}', 436, 'a96104b9501c', '{"job_id":"678039dd-5b1b-44ef-bc58-d4bf8a025eca","changes":[{"action":"create","resource_type":"backup","resource_id":"/mnt/.local/state/opsgate/backups/web-1"}],"message":"Copy from web-1 to this machine: /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","gate":"compat-6529b27f"}', '1feca0ebc60a533ef2c300f416ddc6c22020c5d3e9966ac254a41f130d6c4807');
INSERT INTO released_state.audit VALUES (20, 1798224680258, 'root', 'user', 'server_backup', NULL, 'yellow', 'ok', '{"action":"backup-create","server":"web-1"}', 898, 'a96104b9501c', '{"job_id":"678039dd-5b1b-44ef-bc58-d4bf8a025eca","message":"Made and checked backup 2026-12-25_18-51-19-802 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","gate":"compat-6529b27f"}', 'ac3b138349e4cbe5f9bf2f02dd01e5845108dee6b4a46849e435029bf4f5284c');
INSERT INTO released_state.constants VALUES ('secret', '4daeb75a-a5f0-41fd-9a6a-502bc6520bb8');
INSERT INTO released_state.idempotency VALUES ('root', 'pending', '6d2c934af144eaa4978988d64541b680b1442fd1ba42803bdd05a6149e08e0f7', 'f90db8c9ef86');
INSERT INTO released_state.idempotency VALUES ('root', 'approved', 'e7dc2f0e319786d5e06d1ce56379b699a7f0f96d7f28d556a9dda96cbc94acc6', 'dffecf499f80');
INSERT INTO released_state.idempotency VALUES ('root', 'denied', '7dbe7ec34d6a3ac352df61ac9a4cffe6728d3699224458dad25662475a2e8e1f', '6206deda6ebf');
INSERT INTO released_state.idempotency VALUES ('root', 'applied', 'c724b3b90c873fd9348900eaf5b95fd35f03796f34efc4cefa6cc7c5c15335a5', 'ea3312a86e1d');
INSERT INTO released_state.jobs VALUES ('63d4d4e5-b5ec-4f07-b5a2-f59914d023e3', 'd01d25c11413', 'success', 'root', 'admin', 'user', 'server_provision', NULL, 1, 0, 150443887555157, 1798224677882, 1798224678516, 25, 'Waiting for Hetzner to start web-1, id 4712', '{"success":true,"message":"web-1 is ready at 127.0.0.1: it answers over SSH.","server":{"name":"web-1","ip":"127.0.0.1","provider":"hetzner","region":"nbg1","size":"cax11","id":"4712","mode":"bare","state":"ready","createdAt":"2026-12-25T18:51:18.166Z"},"price":"€4.99/mo","firstBoot":"unseen","notes":["Its first-boot script left no trace, so what that sets up may be missing."],"suggested_actions":[{"command":"server_secure {\"action\":\"secure-audit\",\"server\":\"web-1\"}","reason":"Shows what is left to harden."}],"plan_id":"d01d25c11413","changed":true,"undoable":true}', '');
INSERT INTO released_state.jobs VALUES ('678039dd-5b1b-44ef-bc58-d4bf8a025eca', 'a96104b9501c', 'success', 'root', 'admin', 'user', 'server_backup', NULL, 1, 0, 168826703119043, 1798224679175, 1798224680270, NULL, NULL, '{"success":true,"message":"Made and checked backup 2026-12-25_18-51-19-802 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","server":"web-1","ip":"127.0.0.1","backupId":"2026-12-25_18-51-19-802","backupPath":"/mnt/.local/state/opsgate/backups/web-1/2026-12-25_18-51-19-802","manifest":{"serverName":"web-1","provider":"hetzner","serverId":"4712","timestamp":"2026-12-25_18-51-19-802","coolifyVersion":"n/a","createdBy":"opsgate 0.1.0","files":["bare-config.tar.gz"],"mode":"bare","checksums":{"bare-config.tar.gz":{"size":165,"sha256":"5d0ab99b46df7ce584df6c29e5f25bdbc987aa8ae671ac48846360aae7a55870"}}},"notes":["It is not encrypted and may hold secrets. Only this account can read it."],"suggested_actions":[{"command":"server_backup {\"action\":\"backup-list\",\"server\":\"web-1\"}","reason":"See all backups."}],"plan_id":"a96104b9501c","changed":true}', '');
INSERT INTO released_state.pins VALUES ('hetzner-4712.hostkey', 'hetzner-4712 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINjEcnm+viyVsQ3/SRZbw2jAcjAqFg3YV44dBv6tS8gh
');
INSERT INTO released_state.plan_secrets VALUES ('f90db8c9ef86', 'call', '{"arguments":{"host":"local","path":"/mnt/files/pending","content":"after\n"}}', 2113584673033);
INSERT INTO released_state.plan_secrets VALUES ('f90db8c9ef86', 'view', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/pending on local.","arguments":{"host":"local","path":"/mnt/files/pending"},"targets":[{"kind":"path","name":"/mnt/files/pending","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/pending","diff":"--- /mnt/files/pending\n+++ /mnt/files/pending\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"d31f49eddcd4a964"}', 2113584673033);
INSERT INTO released_state.plan_secrets VALUES ('dffecf499f80', 'call', '{"arguments":{"host":"local","path":"/mnt/files/approved","content":"after\n"}}', 2113584673407);
INSERT INTO released_state.plan_secrets VALUES ('dffecf499f80', 'view', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/approved on local.","arguments":{"host":"local","path":"/mnt/files/approved"},"targets":[{"kind":"path","name":"/mnt/files/approved","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/approved","diff":"--- /mnt/files/approved\n+++ /mnt/files/approved\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"c1336b44aa8cb07e"}', 2113584673407);
INSERT INTO released_state.plan_secrets VALUES ('ea3312a86e1d', 'undo', '{"tool":"file_write","arguments":{"host":"local","path":"/mnt/files/applied"},"restore":{"written_sum":"7b9a72466d3960eb2aacccfc848939453490db0678bd4725def3f789b891c919","hex":"6265666f72650a","mode":33188,"uid":0,"gid":0}}', 1800816675729);
INSERT INTO released_state.plan_secrets VALUES ('d01d25c11413', 'undo', '{"tool":"server_manage","arguments":{"action":"destroy","server":"4712"}}', 1800816678500);
INSERT INTO released_state.plans VALUES ('f90db8c9ef86', 'pending', 'root', 'user', 'file_write', 'local', 'red', '6d2c934af144eaa4978988d64541b680b1442fd1ba42803bdd05a6149e08e0f7', 'd31f49eddcd4a964865bb5d56ee5312159ecc804a1a05b523cf81323c7c8a78b', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/pending on local.","arguments":{"host":"local","path":"/mnt/files/pending","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/pending","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/pending","diff":"--- /mnt/files/pending\n+++ /mnt/files/pending\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"d31f49eddcd4a964"}', 1798224673033, 2113584673033, NULL, NULL, NULL, NULL, 0, 225706252093646, NULL, NULL, NULL, 'compat-6529b27f', '2b318523-529e-4cf0-9adf-31af5422eac0');
INSERT INTO released_state.plans VALUES ('dffecf499f80', 'approved', 'root', 'user', 'file_write', 'local', 'red', 'e7dc2f0e319786d5e06d1ce56379b699a7f0f96d7f28d556a9dda96cbc94acc6', 'c1336b44aa8cb07ef3a76f05fa3225803a5fcc6cc649db9a12507e2f1f42de8e', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/approved on local.","arguments":{"host":"local","path":"/mnt/files/approved","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/approved","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/approved","diff":"--- /mnt/files/approved\n+++ /mnt/files/approved\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"c1336b44aa8cb07e"}', 1798224673407, 2113584673407, NULL, 'root', '--yes', NULL, 0, 118341156642909, NULL, NULL, NULL, 'compat-6529b27f', '2b318523-529e-4cf0-9adf-31af5422eac0');
INSERT INTO released_state.plans VALUES ('6206deda6ebf', 'denied', 'root', 'user', 'file_write', 'local', 'red', '7dbe7ec34d6a3ac352df61ac9a4cffe6728d3699224458dad25662475a2e8e1f', '2f07cc0cc71f03fd274c361ccde034067e2511f67b66cd72441d2488249b59a7', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/denied on local.","arguments":{"host":"local","path":"/mnt/files/denied","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/denied","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/denied","diff":"--- /mnt/files/denied\n+++ /mnt/files/denied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"2f07cc0cc71f03fd"}', 1798224673844, 2113584673844, NULL, 'root', 'terminal', NULL, 0, 132634168194671, NULL, NULL, NULL, 'compat-6529b27f', '2b318523-529e-4cf0-9adf-31af5422eac0');
INSERT INTO released_state.plans VALUES ('ea3312a86e1d', 'applied', 'root', 'user', 'file_write', 'local', 'red', 'c724b3b90c873fd9348900eaf5b95fd35f03796f34efc4cefa6cc7c5c15335a5', 'c821efc7f09afa958afbb8d791b4c392ab14d13cb27a122c8c8e878dd35e8e10', '{"mode":"plan","tool":"file_write","tier":"red","description":"Change /mnt/files/applied on local.","arguments":{"host":"local","path":"/mnt/files/applied","content":"(6 bytes)"},"targets":[{"kind":"path","name":"/mnt/files/applied","host":"local"}],"changes":[{"action":"modify","resource_type":"file","resource_id":"/mnt/files/applied","diff":"--- /mnt/files/applied\n+++ /mnt/files/applied\n@@ -1,1 +1,1 @@\n-before\n+after\n"}],"warnings":[],"preflight_passed":true,"undoable":true,"undo":"plan_undo puts the old bytes back.","fingerprint":"c821efc7f09afa95"}', 1798224674218, 2113584674218, NULL, 'root', '--yes', NULL, 0, 167978679888671, NULL, '{"success":true,"message":"Wrote /mnt/files/applied on local. A service that uses it may need a reload.","path":"/mnt/files/applied","size_bytes":6,"plan_id":"ea3312a86e1d","changed":true,"undoable":true}', 1798224675728, 'compat-6529b27f', '2b318523-529e-4cf0-9adf-31af5422eac0');
INSERT INTO released_state.plans VALUES ('d01d25c11413', 'applied', 'root', 'user', 'server_provision', NULL, 'red', '45febba5e5c78c573d4734772bb57b795728a466933b0cd7dbe4c0c88e2b423e', '8a080f2a05930ea449d1c7ab343a92ede8b50b4b0b975e58d847e2285adc9612', '{"mode":"plan","tool":"server_provision","tier":"red","description":"Buy the bare server web-1 at Hetzner: cax11 in nbg1, for €4.99/mo.","arguments":{"provider":"hetzner","name":"web-1","template":"starter","mode":"bare"},"targets":[{"kind":"server","name":"web-1"},{"kind":"host","name":"web-1","affected_only":true}],"changes":[{"action":"create","resource_type":"server","resource_id":"web-1","after":{"provider":"hetzner","region":"nbg1","size":"cax11: 2 vCPU, 4 GB of memory, 40 GB of disk","system":"Ubuntu 24.04","first_boot":"upgrades packages; starts ufw, fail2ban and unattended-upgrades","login_with":"/tmp/sshd-wfDGR9/key"},"price":"€4.99/mo","price_parts":"server 4.49 + IPv4 address 0.50, with VAT","price_monthly":4.99,"price_currency":"EUR"}],"warnings":["It is billed until it is destroyed, also while it is switched off."],"preflight_passed":true,"undoable":true,"undo":"Destroy it. The time that it ran is billed.","fingerprint":"8a080f2a05930ea4"}', 1798224677854, 2113584677854, NULL, 'root', '--yes', NULL, 0, 150443887555157, '63d4d4e5-b5ec-4f07-b5a2-f59914d023e3', '{"success":true,"message":"web-1 is ready at 127.0.0.1: it answers over SSH.","server":{"name":"web-1","ip":"127.0.0.1","provider":"hetzner","region":"nbg1","size":"cax11","id":"4712","mode":"bare","state":"ready","createdAt":"2026-12-25T18:51:18.166Z"},"price":"€4.99/mo","firstBoot":"unseen","notes":["Its first-boot script left no trace, so what that sets up may be missing."],"suggested_actions":[{"command":"server_secure {\"action\":\"secure-audit\",\"server\":\"web-1\"}","reason":"Shows what is left to harden."}],"plan_id":"d01d25c11413","changed":true,"undoable":true}', 1798224678500, NULL, NULL);
INSERT INTO released_state.plans VALUES ('a96104b9501c', 'applied', 'root', 'user', 'server_backup', NULL, 'yellow', '4aa4c4e0d60b80678869152a2e9ed0df943f13f74f0b306aeb7e4a1a926d54e1', '2a46e16a50bf4e6f5f4636abe88a4f50a17fd9b9d3b413920afc7a182aac3345', '{"mode":"plan","tool":"server_backup","tier":"yellow","description":"Copy from web-1 to this machine: /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","arguments":{"action":"backup-create","server":"web-1"},"targets":[{"kind":"server","name":"web-1"},{"kind":"host","name":"web-1","host":"web-1"}],"changes":[{"action":"create","resource_type":"backup","resource_id":"/mnt/.local/state/opsgate/backups/web-1"}],"warnings":[],"preflight_passed":true,"undoable":false,"undo":"It changes nothing on the server. Delete the backup''s folder to be rid of it.","fingerprint":"2a46e16a50bf4e6f"}', 1798224679156, 2113584679156, NULL, NULL, NULL, NULL, 0, 168826703119043, '678039dd-5b1b-44ef-bc58-d4bf8a025eca', '{"success":true,"message":"Made and checked backup 2026-12-25_18-51-19-802 of web-1. It holds /etc/nginx, /etc/ssh/sshd_config, /etc/ssh/sshd_config.d, /etc/ufw, /etc/fail2ban, /etc/crontab, /etc/apt/apt.conf.d/50unattended-upgrades, where present; no applications, data or host keys.","server":"web-1","ip":"127.0.0.1","backupId":"2026-12-25_18-51-19-802","backupPath":"/mnt/.local/state/opsgate/backups/web-1/2026-12-25_18-51-19-802","manifest":{"serverName":"web-1","provider":"hetzner","serverId":"4712","timestamp":"2026-12-25_18-51-19-802","coolifyVersion":"n/a","createdBy":"opsgate 0.1.0","files":["bare-config.tar.gz"],"mode":"bare","checksums":{"bare-config.tar.gz":{"size":165,"sha256":"5d0ab99b46df7ce584df6c29e5f25bdbc987aa8ae671ac48846360aae7a55870"}}},"notes":["It is not encrypted and may hold secrets. Only this account can read it."],"suggested_actions":[{"command":"server_backup {\"action\":\"backup-list\",\"server\":\"web-1\"}","reason":"See all backups."}],"plan_id":"a96104b9501c","changed":true}', 1798224680258, 'compat-6529b27f', '2b318523-529e-4cf0-9adf-31af5422eac0');
INSERT INTO released_state.servers VALUES ('0483bac1ee88f221', 'web-1', 'hetzner', '4712', '127.0.0.1', 'nbg1', 'cax11', 'bare', 'ready', 'opsgate-82125a8213cadd0f17f4', 40385, '/tmp/sshd-wfDGR9/key', 1798224678166, 0);
INSERT INTO released_state.store_format VALUES (6);
INSERT INTO released_state.tokens VALUES ('dea4889d1410dd3d356b9b7ce111f43b80cfeaa9a60c19fe1d5bd5b9102f2370', 'model', 'operator', 0, 'local', 1798224676277, 0, 0, 0, 0);
INSERT INTO released_state.tokens VALUES ('e1c80fa284d74c4a8f4d1327996ea23ca4edf85bb27f98e0f2bef5b041e8499e', 'on-call', 'admin', 1, '', 1798224676540, 0, 0, 0, 0);
INSERT INTO released_state.tokens VALUES ('7a286af7f5d18915c27e1acd9804264de0eb3979d4c976a5db712242848b530b', 'old', 'admin', 0, '', 1798224676791, 0, 1798224677010, 0, 0);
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
