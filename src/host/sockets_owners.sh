# The targets of the links are wanted, which only a listing gives in one run.
# shellcheck disable=SC2010
ls -l /proc/[0-9]*/fd/ /dev/null 2>/dev/null | grep -e '^/proc/' -e ' socket:'
