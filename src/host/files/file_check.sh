# PROGRAM PATH: has the program read that file. It prints the complaints, and ends with 1 if they are fatal, or with 127
# if the program is not there.
program=${1%% *} path=$2
command -v "$program" >/dev/null || exit 127
exec 2>&1
case $1 in
findmnt*)
  # systemd makes a missing mount point, and the boot does not wait for what is marked nofail. A bare "no" would negate.
  spared=$(findmnt --fstab --tab-file "$path" -O +nofail -rno TARGET 2>/dev/null)
  findmnt --verify --tab-file "$path" 2>&1 | spared=$spared awk '
    BEGIN { n = split(ENVIRON["spared"], list, "\n"); for (i = 1; i <= n; i++) spared[list[i]] }
    /parse error at line/ { print; failed = 1; next }
    /^[^ ]/ { target = $0; next }
    /required target/ || (/unreachable/ && target in spared) { next }
    /\[E\]|unreachable source/ { fatal = /\[E\]/; failed += fatal; sub(/^ *\[.\]/, ""); print target ":" $0 }
    END { exit failed > 0 }' ;;
systemd-analyze*)
  # It also judges the units that this one needs, and fails for a program that is yet to be installed.
  name=${path##*/}
  said=$(systemd-analyze verify --man=no "$path" 2>&1 | grep -F -e "$path:" -e "$name: " -e "Unit $name ")
  printf '%s\n' "$said"
  case $said in *"Unit $name has a bad unit file setting"* | *"Unit $name failed to load"*) exit 1 ;; esac ;;
logrotate*) ! logrotate --debug "$path" 2>&1 | grep -F -e "error: $path:" -e "error: ${path##*/}:" ;;
apt-config*) apt-config dump >/dev/null || exit 1 ;;
apt-get*) apt-get indextargets >/dev/null || exit 1 ;;
docker*)
  cd "${path%/*}/" && docker compose config --quiet && exit
  docker compose version >/dev/null 2>&1 && exit 1
  exit 127 ;;
sh*) sh -n "$path" || exit 1 ;;
esac
