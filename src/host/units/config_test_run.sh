# Takes the user, the group, the working folder and the command. The unit's variables come on standard input, since
# they may be secret, and are read only once the rights are the user's: that user may own their file.
# The inner shell expands them.
# shellcheck disable=SC2016
user=${1:-root} group=$2 folder=$3; shift 3
command -v "$1" >/dev/null || { echo "$1 is not installed" >&2; exit 127; }
uid=$(id -u -- "$user") || exit 126
home=$(getent passwd "$uid" | cut -d: -f6); case $folder in '~') folder=$home;; esac
set -- env -i PATH="$PATH" HOME="$home" USER="$user" sh -c \
  'cd "$0" || exit 126; eval "$(cat)"; exec "$@"' "${folder:-/}" "$@"
[ "$(id -u)" != "$uid" ] || exec "$@"
[ "$(id -u)" = 0 ] || { echo "it must run as $user, which needs sudo: true" >&2; exit 126; }
exec setpriv --reuid "$uid" --regid "${group:-$(id -g -- "$user")}" --init-groups "$@"
