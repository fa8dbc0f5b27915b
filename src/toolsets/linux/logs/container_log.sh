# COUNT BYTES RUNTIME ARGUMENTS...: the end of a log, and then the runtime's status on a line of its own.
count=$1 bytes=$2; shift 2
{ "$@" 2>&1; printf '\n%s\n' $?; } | tail -n $((count + 2)) | tail -c "$bytes"
