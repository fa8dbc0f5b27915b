# The globs are to be expanded, and the folder need not exist.
# shellcheck disable=SC2086,SC2164
cd -P "$2" 2>/dev/null; shift 2
IFS=
for glob; do printf '%s\0' $glob ''; done
