# DATABASE NAME: prints its entry. Where there is none, it prints the local names, and ends with getent's status.
getent "$1" "$2" || { status=$?; cut -d: -f1 "/etc/$1"; exit $status; }
