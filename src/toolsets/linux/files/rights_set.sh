# Its words are orders: `d` enters a folder, `n` adds a name, and `i` ends the work unless the names still are what was
# seen. `o` gives them an owner, `m` a mode and `a` an ACL.
for order; do
  value=${order#?}
  case $order in
  d*) cd -P -- "$value" && [ "$PWD" = "$value" ] || exit 75; set -- ;;
  n*) set -- "$@" "./$value" ;;
  i*) [ "$(stat -c '%d:%i %f' "$@")" = "$value" ] || exit 75 ;;
  o*) chown -h "$value" "$@" || exit 1 ;;
  m*) chmod "$value" "$@" || exit 1 ;;
  a*) setfacl --remove-default --set "$value" "$@" || exit 1 ;;
  esac
done
