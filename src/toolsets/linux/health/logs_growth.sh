# Samples the logs that were written in the last minute, up to three times. Each sample is "time <uptime>" and lines of
# "<size> <path>". Then come "free <blocks> <block size> <path>" and "writer <pid> <path>" for those that grew.
# Lists are split at line ends on purpose, and only a listing gives the targets of all descriptors in one run.
# shellcheck disable=SC2086,SC2012,SC2046
writers=$(ls -l /proc/[0-9]*/fd/ /dev/null 2>/dev/null |
  sed -n -e '/^\/proc\//{s/^\/proc\/\([0-9]*\).*/\1/;h;}' -e '/^l.w.* -> \/.*\(\.log\|\.out\|\/logs\{0,1\}\/\)/{s/^[^>]*> //;G;s/\(.*\)\n\(.*\)/writer \2 \1/p;}')
IFS='
'
set -f
logs=$(find /var/log $(printf '%s\n' "$writers" | cut -d' ' -f3- | sort -u | head -n 500) -xdev -type f -mmin -1 -size +64k ! -name '*.journal' 2>/dev/null | sort -u | head -n 200)
[ -n "$logs" ] || exit 0
sample() { now=$(stat -c '%s %n' -- $logs 2>/dev/null); printf 'time %s\n%s\n' "$(cat /proc/uptime)" "$now"; }
sample; before=$now; sleep 0.5; sample
[ "$now" != "$before" ] || exit 0
sleep 0.5; sample
stat -f -c 'free %a %S %n' -- $logs 2>/dev/null
printf '%s\n' "$writers"
