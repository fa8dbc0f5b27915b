# The failure of the left side of a pipe, which a POSIX shell drops, fails the script too.
docker exec -i coolify-db psql -U coolify -Xq -v ON_ERROR_STOP=1 -d postgres -c "CREATE DATABASE $1 TEMPLATE template0" </dev/null || exit
{ first=$({ { gzip -dc; echo $? >&3; } | docker exec -i coolify-db psql -U coolify -Xq -v ON_ERROR_STOP=1 -v VERBOSITY=terse -o /dev/null -d "$1" --single-transaction -f - >&4; } 3>&1); } 4>&1 && exit "$first"
