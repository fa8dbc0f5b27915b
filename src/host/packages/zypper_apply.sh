# NAMES that were asked for, and then zypper's words. zypper takes each package on its command line for the admin's own
# choice, and has no command to say otherwise. So what was only a dependency, or comes as one, goes back on its list of those.
asked=$1 list=/var/lib/zypp/AutoInstalled; shift
names() { rpm -qa --qf "$1 %{NAME}\n"; }
before=$(names had; sed -n 's/^[^#]/automatic &/p' $list 2>/dev/null)
ZYPP_LOCK_TIMEOUT=600 zypper --non-interactive --no-refresh "$@"; status=$?
# 102 and 103 are successes that ask for a reboot, or for another run.
case $status in 10[23]) status=0;; esac
[ $status = 0 ] && [ -d ${list%/*} ] || exit $status
lost=$({ echo "$before"; sed 's/^/listed /' $list 2>/dev/null; names has; } | awk -v asked=" $asked " '{ seen[$1, $2]++ }
  $1 == "has" && seen["has", $2] == 1 && !seen["listed", $2] && !index(asked, " " $2 " ") && (seen["automatic", $2] || !seen["had", $2]) { print $2 }')
[ -z "$lost" ] || echo "$lost" >>$list
