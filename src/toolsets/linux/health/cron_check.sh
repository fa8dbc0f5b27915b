# Prints "<fault> <file> <line> <word>", with tabs between, for each crontab or line of one that cannot work.
# A line is split into words on purpose, and none of it is run.
# shellcheck disable=SC2086
report() { printf '%s\t%s\t%s\t%s\n' "$1" "$file" "$number" "$2"; }
check() {
  while :; do
    case $1 in
    cd) case $3 in '&&') shift 3;; *) return;; esac;;
    nice|nohup|exec|chronic|*=*) shift;;
    *) break;;
    esac
  done
  program=${1%%[;>]*}
  case $program in ''|-*|*[!A-Za-z0-9_./+-]*) return;; esac
  case ${program##*/}:$2 in
  *:*[!A-Za-z0-9_./+-]*) ;;
  sh:/*|bash:/*|python*:/*|perl:/*|php*:/*|ruby:/*|node:/*) absent "$2" && report missing "$2";;
  esac
  case $program in
  /*) if absent "$program"; then report missing "$program"; elif [ -f "$program" ] && ! stat -L -c %A "$program" | grep -q '[xs]'; then report mode "$program"; fi;;
  */*|if|for|while|source|test) ;;
  *) (PATH=$path:$PATH; command -v "$program" >/dev/null) || case $path in *[~$]*) ;; *) report missing "$program"; return;; esac
     [ -n "$path" ] || grep -qs '^PATH=' /etc/environment || (PATH=/usr/bin:/bin:/usr/sbin:/sbin; command -v "$program" >/dev/null) || report path "$program";;
  esac
}
# What lies in a folder that this account cannot enter may be there all the same.
absent() {
  [ ! -e "$1" ] || return 1
  up=$1; while up=${up%/*}; [ -n "$up" ] && [ ! -e "$up" ]; do :; done
  [ -x "${up:-/}" ]
}
for file in /etc/crontab /etc/cron.d/* /var/spool/cron/crontabs/* /var/spool/cron/* /var/spool/cron/tabs/*; do
  [ -f "$file" ] && [ -r "$file" ] || continue
  number=0 path='' skipped=5
  case $file in
  *~|*.dpkg-*|*.rpm*|*.bak|*.disabled|*.orig|*.old) continue;;
  /etc/cron.d/*.*) [ ! -e /etc/debian_version ] || { report name; continue; };;
  esac
  case $file in /etc/*) skipped=6; case $(stat -L -c %u%A "$file") in 0?????-??-?) ;; *) report rights; continue;; esac;; esac
  while read -r line; do
    number=$((number + 1))
    set -f; set -- $line; set +f
    case $1 in PATH=*|PATH) path=$(printf %s "${line#*=}" | tr -d "\"' "); continue;; @*) count=$((skipped - 4));; [0-9*]*) count=$skipped;; *) continue;; esac
    [ $# -gt "$count" ] || continue
    shift $((count - 1))
    if [ "$skipped" = 6 ] && ! id -u -- "$1" >/dev/null 2>&1; then report user "${1%%[!A-Za-z0-9_./-]*}"; continue; fi
    shift; check "$@"
  done <"$file"
done | head -n 20
