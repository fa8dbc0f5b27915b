for p; do command -v "$p" >/dev/null || echo "$p"; done; [ "$(id -u)" = 0 ] || echo root
