CREATE TABLE IF NOT EXISTS migrations (migration text);
SELECT NOT EXISTS (TABLE migrations) AS pending \gset
\if :pending
CREATE TABLE instance_settings (id bigint PRIMARY KEY, fqdn varchar(255), updated_at timestamp(0));
CREATE TABLE private_keys (id bigint PRIMARY KEY, uuid text UNIQUE, private_key text);
CREATE TABLE servers (id bigint PRIMARY KEY, name text, ip text, port integer DEFAULT 22, "user" text DEFAULT 'root',
    private_key_id bigint DEFAULT 0, updated_at timestamp(0));
CREATE TABLE users (id bigserial PRIMARY KEY, name text, email text UNIQUE);
CREATE TABLE applications (id bigserial PRIMARY KEY, name text, server_id bigint REFERENCES servers, settings jsonb);
CREATE TABLE activity_log (description text);
INSERT INTO instance_settings VALUES (0);
INSERT INTO servers VALUES (0, 'localhost', 'host.docker.internal');
INSERT INTO users SELECT 0, :'name', :'email' WHERE :'email' <> '';
INSERT INTO migrations VALUES ('create_tables');
\endif
