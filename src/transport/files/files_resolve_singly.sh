. ./files_as.sh
for path; do rest=
  until real=$($as readlink -f -- "$path" && echo .); do
    [ "$path" = / ] && exit 127
    rest=/${path##*/}$rest; path=${path%/*}; path=${path:-/}
  done
  printf '%s%s\0' "${real%??}" "$rest"
done
