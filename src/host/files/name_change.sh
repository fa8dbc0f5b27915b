# ACTION FOLDER NAME IDENTITY, and what the action takes. An empty identity means that the name must be free.
. ./../../transport/files/label.sh
set -e; action=$1 name=./$3 path=${2%/}/$3; umask 022
cd -P -- "$2"; [ "$PWD" = "$2" ] || exit 75
is() { [ "$(if [ -e "$1" ] || [ -h "$1" ]; then stat -c %d:%i "$1"; fi)" = "$2" ] || exit 75; }
is "$name" "$4"; shift 4
case $action in
mkdir) # MODE OWNER, each of which may be empty
  [ -z "$1" ] || umask 077
  mkdir "$name"; folder=${PWD%/}/${name#./}; cd -P "$name"; [ "$PWD" = "$folder" ] || exit 75
  [ -z "$2" ] || chown "$2" .
  [ -z "$1" ] || chmod "$1" . ;;
rmdir) rmdir "$name" ;;
unlink) rm -f "$name" ;;
link) # TARGET. A link that is there is replaced in one step.
  ln -snT -- "$1" ".opsgate-$$"; mv -fT ".opsgate-$$" "$name" || { rm -f ".opsgate-$$"; exit 1; } ;;
move) # SOURCE IDENTITY
  is "$1" "$2"; mv -T -- "$1" "$name" ;;
copy) # SOURCE IDENTITY MODE OWNER. It has its own name from the start: under another, a secret would be none.
  exec 3<"$1"; [ "$(stat -L -c %d:%i /proc/self/fd/3)" = "$2" ] || exit 75
  umask 077; set -C; exec 4>"$name"; trap 'rm -f "$name"' EXIT; cat <&3 >&4; copy=/proc/self/fd/4
  [ "$(stat -L -c %u:%g $copy)" = "$4" ] || chown "$4" $copy
  chmod "$3" $copy; trap - EXIT ;;
esac
case $action in mkdir | link | copy) label "$path" ;; esac
