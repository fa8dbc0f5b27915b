# Beyond the arguments of folder_enter.sh, $5 is the sum of the new content, $6 the mode and $7 the owner.
. ./folder_enter.sh
. ./label.sh
drafts=$(mktemp -d "$folder/$4.XXXXXX")
trap 'clear_away "$drafts" || :' EXIT; trap 'exit 1' TERM HUP INT PIPE; enter "$drafts" || exit 75
if [ -n "$3" ]; then cp -a "../$2" new; [ -f new ] && [ ! -h new ] || exit 75; chmod u+w new; fi
cat >new; [ "$(sum new)" = "$5" ] || { echo 'the content did not arrive whole' >&2; exit 1; }
[ -z "$7" ] || [ "$(stat -c %u:%g new)" = "$7" ] || chown "$7" new
chmod "$6" new; sync new 2>/dev/null || :
unmoved "../$2" "$3" || exit 75
mv -f new "../$2"
# Under SELinux a new file has the label of its draft, and rules that go by its name have not been applied.
[ -n "$3" ] || label "$folder/$2"
sync .. 2>/dev/null || :
