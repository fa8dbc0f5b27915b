#!/bin/sh
# Like Coolify, it needs the database and its password to start, and afterwards calls itself healthy without them.
trap 'exit 0' TERM
export PGHOST=coolify-db PGUSER="$DB_USERNAME" PGPASSWORD="$DB_PASSWORD" PGDATABASE=coolify
until fqdn=$(psql -qAt -v ON_ERROR_STOP=1 -v name="$ROOT_USERNAME" -v email="$ROOT_USER_EMAIL" -f /mirror/schema.sql); do sleep 1; done
if [ "$fqdn" ]; then
    echo "http: {routers: {coolify: {rule: \"Host(\`${fqdn#*://}\`)\"}}}" >/proxy/dynamic/coolify.yaml
else
    rm -f /proxy/dynamic/coolify.yaml
fi
mkdir -p /www/api/v1
rm -f /www/api/health /www/api/v1/health
[ -e /mirror/unhealthy ] || printf OK | tee /www/api/health >/www/api/v1/health
echo 'INFO  Server running.'
echo 'NOTICE: ready to handle connections' >&2
busybox httpd -f -p 8080 -h /www &
wait
