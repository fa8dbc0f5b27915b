port=$(sed -n 's/^APP_PORT=[^0-9]*\([0-9]*\).*/\1/p' /data/coolify/source/.env 2>/dev/null | tail -n 1)
curl -sS --noproxy '*' -m 10 -w '\n%{http_code}' "http://127.0.0.1:${port:-$1}/api/health"
