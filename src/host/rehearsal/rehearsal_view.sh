# Builds the throwaway view under /run/view. It takes KIND:POINT for each mount, parents first.
. ./states_print.sh
cannot() { say cannot "$1" end; exit; }
# Under cgroups of either version. A kernel may lack a controller, and systemd then sets no limit, without a word.
is_bounded() {
  while IFS=: read -r _ controllers group; do
    case ,$controllers, in
    ,,) file=/sys/fs/cgroup$group/$2 ;;
    *,"$1",*) file=/sys/fs/cgroup/$1$group/$3 ;;
    *) continue ;;
    esac
    [ "$(cat "$file" 2>/dev/null)" -le "$4" ] 2>/dev/null && return
  done </proc/self/cgroup
  return 1
}
overlay() {
  layer=/run/layers/$1
  [ -d "$2" ] && mkdir -p "$layer/lower" "$layer/upper" "$layer/work" && printf %s "$2" >"$layer/point" &&
    mount --bind "$2" "$layer/lower" && mount -o remount,bind,ro "$layer/lower" &&
    chown --reference="$layer/lower" "$layer/upper" && chmod --reference="$layer/lower" "$layer/upper" &&
    mount -t overlay -o "$3,nodev,lowerdir=$layer/lower,upperdir=$layer/upper,workdir=$layer/work,redirect_dir=off,metacopy=off" \
      rehearsal "/run/view$2" && : >"$layer/used"
}
is_bounded pids pids.max pids.max 256 && is_bounded memory memory.max memory.limit_in_bytes $((OPSGATE_KIB * 1024)) ||
  cannot "its memory and processes cannot be bounded, since the kernel's cgroups lack a controller"
mount -t tmpfs -o "size=$((OPSGATE_KIB / 2))k,nr_inodes=100k,mode=755" rehearsal /run && mkdir /run/view ||
  cannot "no tmpfs can be mounted"
count=0
for mount; do
  point=${mount#*:} count=$((count + 1))
  [ "${mount%%:*}" != other ] && overlay $count "$point" "${mount%%:*}" 2>/run/why && continue
  [ "$point" != / ] || cannot "no overlay of / can be mounted. $(cat /run/why 2>/dev/null)"
  say unseen "$point"
  mount -t tmpfs -o ro,size=4k unseen "/run/view$point" 2>/dev/null
done
(
  set -e; mkdir -p /run/inner/lock /run/inner/rehearsal/bin; mount --bind /run/inner /run/view/run
  mount -t tmpfs -o size=16m,mode=755 rehearsal /run/view/dev; cd /run/view/dev
  for device in null:3 zero:5 full:7 random:8 urandom:9; do mknod -m 666 "${device%:*}" c 1 "${device#*:}"; done
  ln -s /proc/self/fd fd; ln -s fd/0 stdin; ln -s fd/1 stdout; ln -s fd/2 stderr; mkdir -m 1777 shm
) || cannot "its /dev cannot be made"
