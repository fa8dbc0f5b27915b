#!/bin/sh
# As in the postgres image, the password is taken only when the volume is new.
set -e
data=/var/lib/postgresql/data
as_postgres='setpriv --reuid postgres --regid postgres --clear-groups'
install -d -o postgres /var/run/postgresql
if [ ! -f $data/PG_VERSION ]; then
    cp -a /usr/share/lab-database/. $data
    echo 'host all all all scram-sha-256' >>$data/pg_hba.conf
    echo "ALTER ROLE coolify PASSWORD '$POSTGRES_PASSWORD'" | $as_postgres postgres --single -F -D $data postgres
fi
exec $as_postgres postgres -F -D $data -c listen_addresses='*' -c shared_buffers=16MB -c jit=off -c autovacuum=off
