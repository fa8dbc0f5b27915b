# Prints what rpm finds amiss. Then, as "twice NAME ARCH VERSION", each package that was installed before another version of
# it, which is what an interrupted run leaves. Kernels and their like are meant to be there in several versions.
said=$(rpm -Va --nofiles --noscripts) || [ -n "$said" ] || exit
printf '%s\n' "$said"
meant=$(grep -Ehs '^[[:space:]]*(installonlypkgs|multiversion)[[:space:]]*=' /etc/dnf/dnf.conf /etc/zypp/zypp.conf | tr -s '=,\t\r\n' ' ')
rpm -qa --qf '%{INSTALLTIME} %{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}[ %{PROVIDENAME}]\n' | sort -rn | awk -v meant=" $meant " '
  $2 ~ /^(kernel|gpg-pubkey$)|-kmp-/ || / (installonlypkg|multiversion)\(/ { next }
  { for (at = 5; at <= NF; at++) if (index(meant, " " $at " ") || index(meant, " provides:" $at " ")) next }
  ($2, $3) in newest { if ($1 < newest[$2, $3]) print "twice", $2, $3, $4; else print $2, "is there in two versions of the same age"; next }
  { newest[$2, $3] = $1 }'
