# Runs `git [-C FOLDER]... SUBCOMMAND ...` so that nothing in the repository's own settings starts a program, fetches
# an object or writes the index. A filter has no switch, so each one is found and emptied.
shift
while :; do
  case $1 in
  -C) cd -P -- "$2" || exit 128; shift 2 ;;
  -P | --no-pager) shift ;;
  *) break ;;
  esac
done
export GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none GIT_TERMINAL_PROMPT=0
[ "$1" = version ] || git rev-parse --git-dir >/dev/null || exit
subcommand=$1; shift
case $subcommand in
status) set -- status --ignore-submodules=all "$@" ;;
diff | log) set -- "$subcommand" --no-ext-diff --no-textconv --ignore-submodules=all "$@" ;;
*) set -- "$subcommand" "$@" ;;
esac
filters=$(git config --name-only --get-regexp '^filter\.') || [ $? = 1 ] || exit 128
case $filters in *[!A-Za-z0-9._"
"-]*) echo 'opsgate: a filter of this repository has a name that cannot be switched off' >&2; exit 128 ;; esac
for setting in $filters; do set -- -c "$setting=" "$@"; done
exec git --no-pager -c core.fsmonitor= -c core.hooksPath=/dev/null -c diff.autoRefreshIndex=false -c log.showSignature=false \
  -c status.submoduleSummary=false -c gpg.program=false -c gpg.x509.program=false -c gpg.ssh.program=false "$@"
