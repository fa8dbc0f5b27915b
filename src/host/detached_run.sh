# The work holds the lock on `alive` until it has written `status`; its children do not inherit that lock.
cd "${0%/*}" || exit; exec 9>alive; flock 9; : >begun; here=$PWD; cd /
umask 022; sh "$here/work" </dev/null >>"$here/log" 2>&1 9>&-
echo $? >"$here/ending"; mv "$here/ending" "$here/status"
