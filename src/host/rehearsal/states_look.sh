# The state of each absolute path on standard input that exists.
. ./states_print.sh
find / -maxdepth 0 -printf '' || exit
names=$(base64) || exit
printf %s "$names" | base64 -d | nodes '-maxdepth 0'
printf %s "$names" | base64 -d | sums
say end
