# Without a working sudo the account looks for itself, and check_rights() notices what it cannot see.
# $as is for the scripts that include this, and the folder need not exist.
# shellcheck disable=SC2034,SC2164
as=; if [ "$1" ] && sudo -n sh -c : 2>/dev/null; then as='sudo -n'; fi; cd -P "$2" 2>/dev/null; shift 2
