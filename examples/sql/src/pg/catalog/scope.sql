-- What stands before every query. $1 is the schema whose names stand alone, $2 the schemas that count
-- or NULL for all, and $3 the names that are wanted or NULL for all. The roles $4 and $5 swap names.
WITH space AS MATERIALIZED (
  SELECT oid, CASE WHEN nspname = $1 THEN '' ELSE nspname || '.' END AS prefix FROM pg_namespace
  WHERE coalesce(nspname = ANY ($2), nspname !~ '^pg_' AND nspname <> 'information_schema')
), relation AS NOT MATERIALIZED (
  SELECT c.*, prefix || relname AS name FROM pg_class c JOIN space s ON s.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'f', 'v', 'm')
), wanted AS NOT MATERIALIZED (
  SELECT * FROM relation WHERE $3 IS NULL OR name = ANY ($3)
), this AS NOT MATERIALIZED (
  SELECT * FROM pg_database WHERE datname = current_database()
), role (oid, name) AS NOT MATERIALIZED (
  SELECT oid, CASE rolname WHEN $4 THEN $5 WHEN $5 THEN $4 ELSE rolname::text END FROM pg_roles
), index_state (oid, settings) AS NOT MATERIALIZED (
  SELECT i.oid, ARRAY[
    CASE WHEN NOT indisvalid THEN 'INVALID' END,
    CASE WHEN NOT (indisready AND indislive) THEN 'NOT MAINTAINED' END,
    CASE WHEN i.reltablespace <> 0 THEN (
      SELECT format('SET TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = i.reltablespace) END,
    CASE WHEN i.relispartition THEN (SELECT 'ATTACHED TO ' || inhparent::regclass FROM pg_inherits WHERE inhrelid = i.oid) END
  ] || CASE WHEN indexprs IS NOT NULL THEN ARRAY(
    SELECT format('ALTER COLUMN %s SET STATISTICS %s', attnum, attstattarget)
    FROM pg_attribute WHERE attrelid = i.oid AND attstattarget >= 0) END
  FROM pg_index JOIN pg_class i ON i.oid = indexrelid
)
