# Takes pairs of a glob for units and their folder. Names each such unit that runs, and whose folder or a folder of
# certificates has changed since it started. systemd makes that link at each start.
# The pattern is meant as one.
# shellcheck disable=SC2254
for link in /run/systemd/units/invocation:*.service; do
  [ -h "$link" ] || continue
  unit=${link#*:} glob=''
  for word; do
    if [ -z "$glob" ]; then glob=$word; continue; fi
    case $unit in $glob)
      case $unit in ssh*) certificates='';; *) certificates=/etc/ssl;; esac
      find "$word" $certificates ${certificates:+/etc/letsencrypt} -cnewer "$link" 2>/dev/null | grep -q . && echo "$unit";;
    esac
    glob=''
  done
done
:
