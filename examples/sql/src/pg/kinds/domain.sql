-- Needs: pg_type WHERE typtype = 'd' AND typnamespace IN (SELECT oid FROM space)
SELECT 'domain', prefix || typname, t.tableoid, t.oid, typowner, typacl,
  concat_ws(' ', 'CREATE DOMAIN', t.oid::regtype, 'AS', format_type(typbasetype, typtypmod),
    CASE WHEN typcollation NOT IN (0, 100) THEN 'COLLATE ' || typcollation::regcollation END,
    'DEFAULT ' || pg_get_expr(typdefaultbin, 0), CASE WHEN typnotnull THEN 'NOT NULL' END, (
      SELECT string_agg(format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)), ' ' ORDER BY conname)
      FROM pg_constraint WHERE contypid = t.oid AND contype = 'c')),
  ARRAY(SELECT format('NOT NULL CONSTRAINT %I', conname) FROM pg_constraint
    WHERE contypid = t.oid AND contype = 'n' AND conname <> typname || '_not_null'),
  json_build_object(
    'ty', format_type(typbasetype, typtypmod), 'nullable', NOT typnotnull, 'default', pg_get_expr(typdefaultbin, 0),
    'collation', (
      SELECT CASE WHEN pg_collation_is_visible(l.oid) THEN collname::text ELSE l.oid::regcollation::text END
      FROM pg_collation l, pg_type base WHERE l.oid = t.typcollation AND base.oid = t.typbasetype AND base.typcollation <> l.oid),
    'checks', ARRAY(
      SELECT json_build_array(conname, pg_get_constraintdef(k.oid), (
        SELECT description FROM pg_description WHERE (objoid, classoid) = (k.oid, k.tableoid)))
      FROM pg_constraint k WHERE contypid = t.oid AND contype = 'c' ORDER BY conname)),
  NULL
FROM pg_type t JOIN space s ON s.oid = typnamespace WHERE typtype = 'd'
