# bash expands them.
# shellcheck disable=SC2016
timeout 5 bash -c 'exec 3<>"/dev/tcp/$0/$1"' "$1" "$2"
