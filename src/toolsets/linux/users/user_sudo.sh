# FILE LINE: sudo passes over a name with a dot, so the draft is not in force before its check.
set -e; umask 337; trap 'rm -f "$1.draft"' EXIT
printf '# Written by opsgate (user_manage).\n%s\n' "$2" >"$1.draft"
visudo -c -q -f "$1.draft"
mv -f "$1.draft" "$1"
