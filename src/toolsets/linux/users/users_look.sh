# Prints the local accounts, a line for each fact. No password's hash leaves the host: only whether there is one.
# With a name, only that account's keys are read.
echo "me ${SUDO_USER:-$(id -un)} $(id -u)"
sed 's/^\([^:]*\):[^:]*:/user \1::/' /etc/passwd
sed 's/^\([^:]*\):[^:]*:/group \1::/' /etc/group
sed 's/^/shell /' /etc/shells 2>/dev/null
[ ! -r /etc/shadow ] || while IFS=: read -r name hash _ _ _ _ _ expires _; do
  case $hash in '') kind=empty ;; '!'*'$'*) kind=locked ;; [*!]*) kind=none ;; *) kind='set' ;; esac
  echo "shadow $name:$kind:$expires"
done </etc/shadow
echo "today $(($(date +%s) / 86400))"
sed -n 's/^\([^# ]*\) .*/sudo \1/p' /etc/sudoers.d/opsgate-* 2>/dev/null
while IFS=: read -r name _ _ _ _ home _; do
  keys=$home/.ssh/authorized_keys
  if [ "${1:-$name}" != "$name" ]; then :
  elif [ -f "$keys" ] && [ -r "$keys" ]; then head -c 1048576 "$keys" | while read -r line || [ -n "$line" ]; do printf 'key %s:%s\n' "$name" "$line"; done
  elif [ -e "$keys" ] || { [ -d "$home" ] && [ ! -x "$home" ]; } || { [ -d "${keys%/*}" ] && [ ! -x "${keys%/*}" ]; }; then echo "unseen $name"; fi
done </etc/passwd
