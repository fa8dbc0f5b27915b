# With JSON output journalctl keeps quiet about a journal that is missing or closed to us, so it is asked first. grep
# only spares the network; what counts is the match on the masked text. A message with odd bytes is a list.
count=$1 text=$2; shift 2; command -v journalctl >/dev/null || exec journalctl
[ -O /run/systemd/journal ] || journalctl --lines 1 >/dev/null
if [ -z "$text" ]; then exec journalctl "$@" --lines "$count"; fi
# The pipe would hide a refusal.
journalctl "$@" --lines 0 >/dev/null || exit
journalctl "$@" | grep -a -i -F -e "$text" -e '"MESSAGE":[' | head -n "$count"
