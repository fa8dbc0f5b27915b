# Starts psql without its start-up file, and so that no name resolves to a table, function or operator of a user's.
program=$1; shift
export PGOPTIONS='-c search_path=pg_catalog -c statement_timeout=20s'
exec "$program" --no-psqlrc --no-password "$@" </dev/null
