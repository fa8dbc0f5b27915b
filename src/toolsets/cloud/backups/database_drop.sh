docker exec -i coolify-db psql -U coolify -Xq -v ON_ERROR_STOP=1 -d postgres -c "DROP DATABASE IF EXISTS $1 WITH (FORCE)"
