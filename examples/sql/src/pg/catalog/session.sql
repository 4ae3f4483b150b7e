-- What decides how the rest is read. $1 is the schema whose names stand alone, and $2 a role's name.
SELECT has_column_privilege('pg_subscription', 'subconninfo', 'SELECT') AS sees_connections,
  NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1 AND NOT has_schema_privilege(oid, 'USAGE')) AS may_use_home,
  -- Whether that role owns anything here. What an extension or a range type brings belongs to a superuser.
  CASE WHEN $2 NOT IN (pg_get_userbyid(datdba)) THEN EXISTS (
    SELECT FROM (
      SELECT tableoid, oid, relowner FROM pg_class WHERE relkind IN ('r', 'p', 'f', 'v', 'm')
      UNION ALL SELECT tableoid, oid, proowner FROM pg_proc
      UNION ALL SELECT tableoid, oid, typowner FROM pg_type WHERE typtype IN ('e', 'd')
      UNION ALL SELECT tableoid, oid, nspowner FROM pg_namespace WHERE nspname !~ '^(pg_|public$)'
    ) AS owned (catalog, oid, owner)
    WHERE owned.oid >= 16384 AND owner = (SELECT oid FROM pg_roles WHERE rolname = $2)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (catalog, owned.oid) AND deptype IN ('e', 'i')))
  ELSE false END AS role_owns_something
FROM pg_database WHERE datname = current_database()
