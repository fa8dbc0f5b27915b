# Removes the paths on standard input. A folder goes only if it is empty, and the look afterwards finds what stayed.
# shellcheck disable=SC2016
xargs -0r sh -c 'for path; do if [ -d "$path" ] && [ ! -h "$path" ]; then rmdir "$path"; else rm -f "$path"; fi; done 2>/dev/null; :' sh
