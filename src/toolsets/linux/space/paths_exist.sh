for log; do if [ -e "$log" ] || [ -h "$log" ]; then printf y; else printf n; fi; done
