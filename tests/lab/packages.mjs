/** A shell function for the guest: deb NAME VERSION [CONTROL LINE]. What is in /root/NAME-VERSION already goes into the package. */
export const DEB = `deb() { d=/root/$1-$2; mkdir -p $d/DEBIAN
  printf 'Package: %s\\nVersion: %s\\nArchitecture: all\\nMaintainer: lab\\nDescription: lab\\n%s\\n' $1 $2 "$3" | grep . >$d/DEBIAN/control
  dpkg-deb -Znone --build $d /root/$1_$2.deb >/dev/null; }`;
