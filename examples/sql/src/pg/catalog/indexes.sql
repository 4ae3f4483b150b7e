SELECT indrelid AS relation, i.tableoid AS catalog, i.oid, i.relname::text AS name, pg_get_indexdef(i.oid) AS sql, settings
FROM wanted c JOIN pg_index ON indrelid = c.oid JOIN pg_class i ON i.oid = indexrelid JOIN index_state s ON s.oid = i.oid
WHERE c.relkind <> 'm' AND NOT EXISTS (
  SELECT FROM pg_constraint WHERE conrelid = c.oid AND conindid = i.oid AND contype IN ('p', 'u', 'x'))
