for line in $(mdadm --examine --scan | tr ' ' ,); do
  device=${line#ARRAY,}; device=${device%%,*}; uuid=${line##*UUID=}; uuid=${uuid%%,*}
  case $device in /dev/md/"$1" | /dev/"$1" | /dev/md/"${1#md}") set -- "$@" "$device" "$uuid";; esac
done
[ $# = 3 ] || { echo "the drives hold $(($# / 2)) arrays of that name" >&2; exit 1; }
exec mdadm --assemble "$2" --uuid="$3"
