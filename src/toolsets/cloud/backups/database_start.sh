docker start coolify-db >/dev/null || exit; tries=0
until docker exec coolify-db pg_isready -q -U coolify -d postgres; do
  [ $((tries += 1)) -lt 120 ] || { echo 'PostgreSQL accepts no connections' >&2; exit 1; }; sleep 1
done
