# Beyond the arguments of folder_enter.sh, $5 is the sum of the new content, $6 the mode and $7 the owner.
# A mount point may lie in a folder that takes no draft. The file is never emptied, so its blocks stay its own on a
# full disk, and while it is written only those whom both modes allow can read it.
# What is not quoted is a number, a sum or a name of our own.
# shellcheck disable=SC2046,SC2086
. ./folder_enter.sh
exec 5<"./$2"; file=/proc/self/fd/5; [ "$(readlink $file)" = "$folder/$2" ] || exit 75
drafts=$(mktemp -d "$folder/$4.XXXXXX" 2>/dev/null || mktemp -d "/tmp/$4.XXXXXX")
trap 'clear_away "$drafts" || :' EXIT; trap 'exit 1' TERM HUP INT PIPE; enter "$drafts" || exit 75
cat >new; [ "$(sum new)" = "$5" ] || { echo 'the content did not arrive whole' >&2; exit 1; }
cat $file >old; sync old . 2>/dev/null || :; [ "$(sum old)" = "$3" ] || exit 75
mode() { echo $((0$(stat -L -c %a $file))); }
set_mode() { [ $(mode) = $(($1)) ] || chmod $(printf %o $(($1))) $file; }
put() {
  size=$(wc -c <$1)
  [ $size -ge $(wc -c <$file) ] || dd if=/dev/null of=$file bs=1 seek=$size 2>/dev/null || :
  cat $1 1<>$file && { sync $file 2>/dev/null; [ "$(sum $file)" = $2 ]; }
}
was=$(mode); meanwhile=$((was & $6)); [ -w $file ] || [ ! -O $file ] || meanwhile=$((meanwhile | 0200))
[ "$(sum $file)" = "$3" ] || exit 75
trap '' TERM HUP INT PIPE
owner=$(stat -L -c %u:%g $file)
set_owner() { [ "$(stat -L -c %u:%g $file)" = "$1" ] || chown "$1" $file; }
set_mode $meanwhile && put new $5 && set_owner "${7:-$owner}" && set_mode $6 && exit 0
{ [ "$(sum $file)" = "$3" ] || put old $3; } && set_owner "$owner" && set_mode $was && exit 1
trap - EXIT; rm -f new; printf %s "$drafts/old"; exit 76
