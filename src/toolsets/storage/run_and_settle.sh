"$@" </dev/null || exit; udevadm settle --timeout=30 2>/dev/null; :
