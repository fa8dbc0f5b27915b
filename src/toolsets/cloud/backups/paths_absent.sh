for path; do [ -e "$path" ] || [ -h "$path" ] || echo "$path"; done
