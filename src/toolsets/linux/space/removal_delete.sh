# Its words are orders: `d` enters a folder, `n` adds a name, and `f` or `r` deletes the names as files or as empty
# folders, if their identities are the ones that follow.
status=0
for order; do
  case $order in
  d*) cd -P -- "${order#?}" && [ "$PWD" = "${order#?}" ] || exit 75; set --;;
  n*) set -- "$@" "./${order#?}";;
  *) [ "$(stat -c '%d:%i %.9W' "$@")" = "${order#?}" ] || exit 75
    case $order in f*) rm -f "$@";; r*) rmdir "$@";; esac || status=1;;
  esac
done; exit $status
