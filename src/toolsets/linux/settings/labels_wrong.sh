# PATH: "Would relabel NAME from LABEL to LABEL" for each name on that filesystem. One with a line break is left out,
# since it could pose as another.
. ./selinux_on.sh
command -v restorecon >/dev/null || exit 127
find "$1" -xdev -name '*
*' -prune -o -print0 | restorecon -n -v -0 -f -
