# The database that is not in use goes by the restore's name, so a swap is its own inverse. What belongs to the
# install stays: in .env the DB_ lines, since the volume knows only that password, and those that pick the image; in
# the database the port at which Coolify reaches its own host. A failure at step N ends with 10 + N when all is back,
# else with 20 + N.
way=$1 name=$2 staging=$3 version=$4; shift 4; files=$*; cd /data/coolify/source || exit 10
swap() {
  docker exec -i coolify-db psql -U coolify -Xq -v ON_ERROR_STOP=1 -d postgres -o /dev/null --single-transaction -f - <<END
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname IN ('coolify', '$name');
ALTER DATABASE coolify RENAME TO ${name}_; ALTER DATABASE $name RENAME TO coolify;
ALTER DATABASE ${name}_ RENAME TO $name;
END
}
put() {
  for file in $files; do
    if [ ! -f "$1/$file" ]; then rm -f "$file"; elif ! cmp -s "$1/$file" "$file"; then
      cp -p "$1/$file" "$file.$name" && mv -f "$file.$name" "$(readlink -f "$file")"
    fi || { rm -f "$file.$name"; return 1; }
  done
}
up() {
  set --; for file in '' .prod .custom .postgres-upgrade; do
    [ ! -f "docker-compose$file.yml" ] || set -- "$@" -f "docker-compose$file.yml"
  done
  LATEST_IMAGE=$version docker compose --env-file .env "$@" up -d
}
back() {
  whole=0
  [ "$1" -lt 3 ] || docker stop coolify
  if [ "$1" -ge 2 ]; then put "$staging/old" || whole=1; (
. ./database_start.sh
) && swap || whole=1; fi
  up && return $whole
}
give_up() { back "$1" >"$staging/back.log" 2>&1 && exit $((10 + $1)); exit $((20 + $1)); }
[ "$way" = forth ] || { back 3; exit; }
mkdir "$staging/old" || exit 10
for file in $files; do [ ! -f "$file" ] || cp -p "$file" "$staging/old/" || exit 10; done
merged=$(awk -F = '{ stays = /^(DB_|(LATEST_IMAGE|COOLIFY_VERSION|REGISTRY_URL)=)/ }
  FILENAME == ".env" { if (stays) kept[$1] = $0; next } !stays { print; next }
  $1 in kept { print kept[$1]; delete kept[$1] } END { for (key in kept) print kept[key] }' \
  .env "$staging/new/.env") && cp -p .env "$staging/new/.env" &&
  printf '%s\n' "$merged" >"$staging/new/.env" || exit 10
printf '%s\n' 'SELECT port FROM servers WHERE id = 0 \gset' "\\connect $name" \
  'UPDATE servers SET port = :port WHERE id = 0 AND port <> :port;' | docker exec -i coolify-db psql -U coolify -Xq -v ON_ERROR_STOP=1 -d coolify >/dev/null 2>&1
docker stop coolify >/dev/null || give_up 0
swap || give_up 1
put "$staging/new" || give_up 2
up || give_up 3
