## opsgate's config. With nothing set: this machine, the role admin, and approval by a person.
## The service reads it, and so does each user who has no ~/.config/opsgate/config.yaml. Keep secrets out of it.
## To use a line, remove its one #. Then: sudo -u opsgate opsgate doctor && sudo systemctl reload opsgate
## `man opsgate-config` lists every key.

## The role of the stdio client and the command line. A token has its own.
#role: operator

## Refuse every change; or only what destroys data or costs money.
#read_only: true
#safe_mode: true

## Machines, reached with OpenSSH. Their host keys must be known already.
## The service has no privileges here, so it changes even this machine through SSH.
#hosts:
#  web1: {ssh: admin@web1.example, sudo: true, groups: [production]}
#  nas: {ssh: root@nas.example, storage: {backend: md, export_roots: [/srv]}}

## Who says yes to a plan, and how long a plan waits.
#approval: {by: human, ttl: 1h}

## The first rule that matches sets a tool's tier: yellow runs at once, red needs approval, black never runs.
#policy:
#  - {tool: restart_service, hosts: [production], tier: red}

## Never changed, with any approval.
#protected:
#  services: [docker]
#  paths: [/srv/ledger]

## Where the content of files may be read and written, and what is secret even there.
#files:
#  readable: [/etc, /var/log, /proc, /sys, /usr, /boot, /srv/app]
#  secret: ["/srv/app/*.token"]

## Commands beyond the built-in reads: refuse them (deny), or make a plan (ask).
#commands: {unlisted: deny, allow: ["/opt/app/bin/status"]}

## Tokens for these go in /etc/opsgate/environment.
#proxmox:
#  home: {urls: ["https://pve1.example:8006"], token_id: "ops@pve!gate", token_env: PVE_TOKEN}
#cloud:
#  hetzner: {token_env: HETZNER_TOKEN}

## To serve other machines, set this and OPSGATE_LISTEN in /etc/opsgate/environment.
#http: {url: "https://ops.example.org:8470", cert_file: /etc/opsgate/tls.crt, key_file: /etc/opsgate/tls.key}

## The service checks each host, and tells of alerts and waiting plans.
#monitor: {every: 5m}
#notify:
#  - {url: "https://ntfy.example.org/ops", format: ntfy}

## A copy of the record in the journal.
#audit: {syslog: true}
