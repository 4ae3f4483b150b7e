-- Needs: pg_rewrite WHERE rulename <> '_RETURN' AND ev_class IN (SELECT oid FROM relation)
SELECT 'rule', format('%s on %s', rulename, name), r.tableoid, r.oid, NULL, NULL, pg_get_ruledef(r.oid, true),
  ARRAY[CASE ev_enabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END],
  NULL, name
FROM pg_rewrite r JOIN relation c ON c.oid = ev_class WHERE rulename <> '_RETURN';

-- Needs: pg_constraint WHERE contype = 'x'
SELECT 'exclusion constraint', format('%s on %s', conname, name), k.tableoid, k.oid, NULL, NULL,
  format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(k.oid)),
  (SELECT settings FROM index_state WHERE oid = conindid), NULL, name
FROM pg_constraint k JOIN relation c ON c.oid = conrelid WHERE contype = 'x';

-- Needs: pg_class WHERE relkind = 'm'
SELECT 'index', format('%s on %s', i.relname, name), i.tableoid, i.oid, NULL, NULL, pg_get_indexdef(i.oid, 0, true),
  (SELECT settings FROM index_state WHERE oid = i.oid), NULL, name
FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN relation c ON c.oid = indrelid WHERE c.relkind = 'm';

-- Needs: pg_statistic_ext
SELECT 'statistics', 'statistics ' || prefix || stxname, x.tableoid, x.oid, stxowner, NULL,
  -- The text starts with the schema, which a model must not depend on.
  regexp_replace(pg_get_statisticsobjdef(x.oid), '^CREATE STATISTICS ("([^"]|"")*"|[^".]+)\.',
    CASE WHEN prefix = '' THEN 'CREATE STATISTICS ' ELSE '\&' END),
  ARRAY[CASE WHEN stxstattarget >= 0 THEN 'SET STATISTICS ' || stxstattarget END],
  NULL, (SELECT name FROM relation WHERE oid = stxrelid)
FROM pg_statistic_ext x JOIN space s ON s.oid = stxnamespace
