# Prints the id of the file's mount and our mount table, an empty line, and the lines of other namespaces' tables that
# hold $2. Any account may read those, though only root can tell which processes share ours.
exec 5<"$1"; grep mnt_id /proc/self/fdinfo/5; cat /proc/self/mountinfo || exit; echo
for process in /proc/[0-9]*; do
  [ "$process/ns/mnt" -ef /proc/self/ns/mnt ] || echo "$process/mountinfo"
done | xargs grep -ahsF -e "$2" /dev/null; :
