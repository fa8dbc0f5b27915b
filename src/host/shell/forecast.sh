# Each question only reads. Its words have been checked to be names and numbers.
question=$1; shift
case $question in
process) ps -o user=,unit=,args= -p "$1" 2>/dev/null || ps -o user=,args= -p "$1" ;;
nft) handle=$1; shift; nft -a list chain "$@" | grep "# handle $handle\$" ;;
iptables) "$1" -t "$2" -S "$3" "$4" ;;
ufw) ufw status numbered | grep "^\[ *$1\]" ;;
apt) said=$(apt-get -s "$@" 2>&1); printf '%s\n' "$said" | grep -E '^(Inst|Remv|Purg|E:|[0-9]+ upgraded)' | head -n 200 ;;
esac
