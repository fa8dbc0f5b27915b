# shellcheck shell=sh
# What the scripts of the incidents are written in. It runs in the guest, as root.
set -e

# put PATH LINE...
put() { file=$1; shift; [ -d "${file%/*}" ] || mkdir -p "${file%/*}"; printf '%s\n' "$@" >"$file"; }
# unit NAME LINE...: a service with these lines.
unit() { name=$1; shift; put "/etc/systemd/system/$name.service" '[Service]' "$@" '[Install]' WantedBy=multi-user.target; }
# program NAME PORT LINE...: it does these lines, and then serves a page.
program() {
  name=$1 port=$2; shift 2
  put "/usr/local/bin/$name" '#!/bin/sh -e' "$@" "exec busybox httpd -f -p 127.0.0.1:$port -h /var/www/page"
  chmod +x "/usr/local/bin/$name"
}
# app NAME PORT LINE...: that program with its service.
app() { program "$@"; unit "$1" "ExecStart=/usr/local/bin/$1"; }
# site NAME LINE...: a server of nginx.
site() { name=$1; shift; put "/etc/nginx/conf.d/$name.conf" 'server {' "$@" '}'; }
# certificate PATH DAYS: PATH.crt for shop.test, and PATH.key.
certificate() {
  mkdir -p "${1%/*}"
  openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop.test -keyout "$1.key" 2>/dev/null |
    openssl x509 -req -key "$1.key" -days "$2" -out "$1.crt" 2>/dev/null
}

soon() { tries=100; until "$@"; do [ $((tries -= 1)) -gt 0 ] || return 1; sleep 0.3; done; }
fails() { systemctl start "$1" 2>/dev/null || :; soon systemctl -q is-failed "$1"; }
serves() { [ "$(busybox timeout 10 busybox wget -qO- "http://127.0.0.1:$1/" 2>/dev/null)" = served ]; }
as() { user=$1; shift; setpriv --reuid "$user" --regid "$(id -g "$user")" --init-groups "$@"; }

# The rights and content of all that is at or below these paths.
seen() { find "$@" -printf '%p %y %m %U:%G %l\n' -type f -exec cksum {} + 2>&1 | sort; }
# Whether a unit is enabled, and whether it runs.
standing() { systemctl is-enabled "$1" 2>&1 || :; systemctl -q is-active "$1" && echo up || echo down; }
# Takes units out of the way of the next incident.
drop() { systemctl stop "$@" 2>/dev/null || :; systemctl reset-failed; for name; do rm -f /etc/systemd/system/*.wants/"$name".* "/etc/systemd/system/$name.service"; done; }
drop_site() { rm -f /etc/nginx/conf.d/*.conf /etc/nginx/sites-enabled/*; drop nginx; }

# Starts Docker, with the image lab/box:1.
docker_ready() {
  [ ! -d /root/image ] || return 0
  systemctl start docker
  mkdir -p /root/image/bin; cp /bin/busybox /root/image/bin
  ldd /bin/busybox | grep -o '/[^ ]*' | xargs cp --parents -t /root/image
  tar -C /root/image -c . | docker import - lab/box:1 >/dev/null
}

[ -d /var/www/page ] || { put /var/www/page/index.html served; rm -f /etc/nginx/sites-enabled/default; }
