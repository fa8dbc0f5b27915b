# update.c looks for the last line that this prints.
# upgrade.sh returns while the containers are still being replaced, and tells of that in a status file:
# `step|message|time`. It deletes the file 10 s after the last step, which an earlier run must not do to ours. It also
# writes .env anew, open to all, so that file gets its owner and mode back.
[ "$(id -u)" = 0 ] || { echo 'The update needs root.'; exit 1; }
env=/data/coolify/source/.env status=/data/coolify/source/.upgrade-status
owner=$(stat -Lc %u:%g $env) && mode=$(stat -Lc %a $env) && script=$(mktemp) || exit
trap 'rm -f "$script"; chown "$owner" $env; chmod "$mode" $env' EXIT
echo 'Downloading the updater'
curl -fsSL --proto-redir =https --retry 2 -m 120 -o "$script" --url "$1" || exit
[ "$(head -c 2 "$script")" = '#!' ] && bash -n "$script" ||
  { echo 'What was downloaded is no whole script, so it was not run.'; exit 1; }
tries=0; while grep -qs '^6|' $status && [ $((tries += 1)) -le 11 ]; do sleep 1; done; rm -f $status
registry=$(sed -n 's/^REGISTRY_URL=//p' $env | head -n 1 | tr -d '\r"')
bash "$script" "$2" "$3" ${registry:+"$registry"}; failure=$? tries=0
while state=$(cat $status 2>/dev/null); do
  case $state in error\|*) state=${state#*|}; echo "The upgrade failed: ${state%|*}"; exit 1;; esac
  [ $failure = 0 ] || break
  case $state in 6\|*) printf '\n%s\n' 'The upgrade has ended.'; break;; esac
  [ $((tries += 1)) -le 1200 ] || { echo "The upgrade is stuck at: $state"; exit 1; }
  sleep 1
done
exit $failure
