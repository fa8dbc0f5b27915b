# The number in the code lags in a nightly build, and the variable may be stale, so the higher one counts.
docker exec coolify sh -c 'php bootstrap/getVersion.php; echo; echo "$COOLIFY_VERSION"' ||
  sed -n 's/^COOLIFY_VERSION=//p; s/^LATEST_IMAGE=//p' /data/coolify/source/.env
