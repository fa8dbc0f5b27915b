cat /data/coolify/proxy/dynamic/coolify.yaml /data/coolify/proxy/caddy/dynamic/coolify.caddy 2>/dev/null | grep -qwF -e "$1"
