# TYPE PROTOCOL NUMBER. A port that the policy names by itself, or that has been set before, can only be modified.
said=$(semanage port -a -t "$1" -p "$2" "$3" 2>&1) && exit
case $said in
*'already defined'*) exec semanage port -m -t "$1" -p "$2" "$3" ;;
*) echo "$said" >&2; exit 1 ;;
esac
