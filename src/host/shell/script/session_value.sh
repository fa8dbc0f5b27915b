# Prints = and the value, or nothing for what is not set. $1 is one of a few names, or ~USER of plain characters.
case $1 in
'~'*) eval "printf =%s $1" ;;
HOSTNAME) printf '=%s' "$(uname -n)" ;;
UID | EUID) printf '=%s' "$(id -u)" ;;
USER | LOGNAME) printf '=%s' "$(id -un)" ;;
*) eval "printf %s \"\${$1+=\$$1}\"" ;;
esac
