# $1 is the folder, $2 the name and $3 the expected sum. $4 starts the names of this file's draft folders, so that one
# which a killed write left is cleared now. Work goes on from inside the folder that was checked.
set -e; cd -P -- "$1"; [ "$PWD" = "$1" ] || exit 75; folder=${1%/}
sum() { set -- "$(sha256sum <"$1")"; echo "${1%% *}"; }
unmoved() {
  [ ! -h "$1" ] && if [ -n "$2" ]; then [ "$(sum "$1")" = "$2" ]; else [ ! -e "$1" ]; fi
}
enter() { cd -P "$1" && [ "$PWD" = "$1" ] && [ -O . ]; }
clear_away() (enter "$1" && rm -f new old && rmdir "$1")
command -v sha256sum >/dev/null || sha256sum
for stale in "$folder/$4".* /tmp/"$4".*; do [ ! -d "$stale" ] || clear_away "$stale" || :; done
