[ -d /run/systemd/system ] && systemctl kill --signal KILL "opsgate-${1##*/}" 2>/dev/null; rm -rf "$1"
