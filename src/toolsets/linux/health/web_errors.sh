# Prints "<log> <count> <last line>", parted by tabs, for each web server's log with recent errors that are the host's
# own: an upstream that is down, or a file that the server may not open. A visitor's request is left out.
logs=$(find /var/log/nginx /var/log/apache2 /var/log/httpd -maxdepth 1 -type f -name '*error*log' -mmin -6 -size +0 2>/dev/null | head -n 50)
[ -n "$logs" ] || exit 0
now=$(date +%s)
minutes=$(for ago in 0 60 120 180 240 300; do date -d "@$((now - ago))" '+^%Y/%m/%d %H:%M:%n^\[%a %b %d %H:%M:'; done)
printf '%s\n' "$logs" | while read -r log; do
  tail -n 1000 "$log" | grep -e "$minutes" |
    grep -E '\) failed \(|connect\(\) to |no live upstreams|upstream timed out|is forbidden \(|AH0(0957|2454|0035|0132)' |
    grep -E 'upstream|Permission denied|AH0' |
    sed 's/, client: .*, upstream: "\([^"?]*\).*/, upstream: "\1"/; s/, client: .*//; s/, referer: .*//; s/^[0-9].*#[0-9]*: \*[0-9]* //; s/^\[.*\] //' |
    LOG=$log awk '{ last = $0 } END { if (NR) print ENVIRON["LOG"] "\t" NR "\t" last }'
done
