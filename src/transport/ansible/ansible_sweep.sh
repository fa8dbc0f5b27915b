# A task's processes have the run's id in their environment or arguments, or descend from one that has. The brackets
# keep grep from finding itself, and what this script descends from is spared.
# Lists of process ids are split as words.
# shellcheck disable=SC2086,SC2116
id=$1 known=
look() {
  marked=$(grep -lsa "OPSGATE_RU[N]=$id" /proc/[0-9]*/environ /proc/[0-9]*/cmdline | cut -d/ -f3)
  known=$(cat /proc/[0-9]*/stat 2>/dev/null | awk -v self=$$ -v seeds="$(echo $marked $known)" '
    { pid = $1; sub(/.*\) /, ""); if ($1 != "Z") parent[pid] = $2 }
    END {
      for (p = self; p in parent; p = parent[p]) spared[p]
      for (n = split(seeds, list, " "); n; n--) seed[list[n]]
      for (pid in parent)
        for (p = pid; (p in parent) && !(p in spared); p = parent[p]) if (p in seed) { print pid; break }
    }') || exit 2
  [ -n "$known" ] || exit 0
}
look; kill -TERM $known; kill -CONT $known
for _ in 1 2 3; do look; sleep 1; done
for _ in 1 2 3; do look; kill -KILL $known; sleep 1; done
look; echo $known; exit 1
