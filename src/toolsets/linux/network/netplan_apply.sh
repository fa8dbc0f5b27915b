# $1 is shell text from leftovers(): netplan leaves behind what its files drop.
netplan generate || exit 65; eval "$1"; netplan apply
