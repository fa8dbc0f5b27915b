id -un || id -u; [ -d /run/systemd/system ] && echo systemd || echo -
for program in cat chmod cp du find grep head mktemp mv readlink sha256sum sleep stat tail xargs; do
  command -v $program >/dev/null || echo $program
done
