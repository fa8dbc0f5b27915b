# s6-rc runs the steps of the start in turn, and ends after the last.
if docker top coolify 2>/dev/null | grep -Eq 's6-rc .* change |artisan (start:|app:init)'; then exit 75; fi
exec docker exec coolify php artisan migrate:status 2>&1
