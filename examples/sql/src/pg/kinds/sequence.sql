-- Needs: pg_sequence
SELECT 'sequence', s.prefix || c.relname, c.tableoid, c.oid, c.relowner, c.relacl,
  format('CREATE SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s%s', c.oid::regclass,
    seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END),
  ARRAY[CASE WHEN c.relpersistence = 'u' THEN 'SET UNLOGGED' END],
  json_build_object(
    -- A model need not declare the sequence of a serial or identity column that has the usual settings.
    'is_implicit', attname IS NOT NULL AND (seqincrement, seqmin, seqstart, seqcache, seqcycle) = (1, 1, 1, 1, false)
      AND seqmax IN (32767, 2147483647, 9223372036854775807),
    'ty', seqtypid::regtype, 'increment', seqincrement, 'min', seqmin, 'max', seqmax, 'start', seqstart,
    'cache', seqcache, 'cycle', seqcycle, 'owned_by', s.prefix || t.relname || '.' || attname),
  s.prefix || t.relname
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN space s ON s.oid = c.relnamespace
LEFT JOIN pg_depend ON (classid, objid, refclassid) = (c.tableoid, c.oid, c.tableoid) AND deptype IN ('a', 'i')
LEFT JOIN pg_class t ON t.oid = refobjid
LEFT JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
