# Prints "unfinished <package>" for each that dpkg left halfway, and "settings <file>" where apt cannot read its own.
command -v dpkg-query >/dev/null || exit 0
if command -v apt-config >/dev/null; then
  apt-config shell VALUE Dir 2>&1 >/dev/null | sed -n 's|^E: Syntax error \(/[^ ]*:[0-9]*\):.*|settings \1|p'
fi
# While it runs, packages are halfway by rights.
[ -z "$(
  . ./../../../host/packages/locks_held.sh
)" ] || exit 0
# shellcheck disable=SC2016
dpkg-query -W -f '${db:Status-Abbrev} ${Package}\n' | sed -n 's/^.[UFH]. /unfinished /p'
