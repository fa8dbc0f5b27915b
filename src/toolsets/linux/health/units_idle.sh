# Shows the units that may be wanted and idle: masked ones, enabled services that are down, and timers.
# It takes no here-document, since that may need room on a disk.
etc=/etc/systemd/system
set --
for file in "$etc"/*.timer; do
  case $file in *@.timer) ;; *) [ -e "$file" ] && set -- "$@" "${file##*/}";; esac
done
# systemd lists a masked unit only once something has asked for it.
for link in "$etc"/multi-user.target.wants/*.service; do
  [ -c "$etc/${link##*/}" ] && set -- "$@" "${link##*/}"
done
systemctl list-units --all --plain --full --no-legend --type=service,socket,timer,path,mount | {
  while read -r name load active sub _; do
    case " $* " in *" $name "*) continue;; esac
    case $name:$load:$active:$sub in
    *:masked:*|*.timer:*:elapsed) set -- "$@" "$name";;
    *.service:*:inactive:*|*.timer:*:inactive:*)
      for target in multi-user default timers; do
        [ -h "$etc/$target.target.wants/$name" ] && set -- "$@" "$name" && break
      done;;
    esac
  done
  wanted=Id,Description,LoadState,ActiveState,SubState,Type,Job,ConditionResult,ConditionTimestamp,InactiveEnterTimestamp
  wanted=$wanted,Requires,BindsTo,Requisite,RequiredBy,BoundBy,WantedBy,TriggeredBy
  [ $# = 0 ] || systemctl show --property=$wanted,Unit,TimersCalendar,TimersMonotonic,NextElapseUSecRealtime -- "$@"
}
