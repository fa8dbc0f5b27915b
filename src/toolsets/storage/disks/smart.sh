# For the devices in $@, or for every NVMe, SATA and SAS disk without any, leaving sleeping ones asleep.
# $gently is two words or none.
# shellcheck disable=SC2086
if [ $# = 0 ]; then gently='-n standby'; for d in /sys/block/nvme*n* /sys/block/sd*; do
  [ -b "/dev/${d##*/}" ] && set -- "$@" "/dev/${d##*/}"; done; else gently=; fi
has() { command -v "$1" >/dev/null; }
for d; do printf '\n@@ %s\n' "$d"
  if [ "${d#/dev/nvme}" != "$d" ] && has nvme; then timeout 20 nvme smart-log "$d" -o json 2>&1
  elif has smartctl; then timeout 20 smartctl --json=c $gently -i -H -A -l error "$d" 2>&1
  else echo missing; fi
done; :
