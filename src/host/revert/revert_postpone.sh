cd "$1" && : >postponed && [ ! -d decided ]
