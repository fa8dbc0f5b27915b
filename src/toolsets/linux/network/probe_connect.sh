# Connects to the address $1 on port $2, and prints "open". With $3, it then sends standard input and prints the answer.
# The inner shell expands its own arguments.
# shellcheck disable=SC2016
if command -v bash >/dev/null; then
  exec bash -c 'exec 3<>"/dev/tcp/$0/$1" || exit 1; echo open; [ -z "$2" ] || { cat >&3; exec cat <&3; }' "$@"
fi
command -v nc >/dev/null || { echo 'neither bash nor nc is installed' >&2; exit 127; }
nc -w 4 "$1" "$2" </dev/null >/dev/null || exit 1
echo open
# Some servers drop a request whose sender has closed its side.
[ -z "$3" ] || { cat; sleep 3; } | nc -w 8 "$1" "$2"
