SELECT c.oid, 'pg_class'::regclass::oid AS catalog, name, c.oid::regclass::text AS sql_name,
  c.oid IN (SELECT objid FROM pg_depend
    WHERE (classid, refclassid, deptype) = ('pg_class'::regclass, 'pg_extension'::regclass, 'e')) AS is_member,
  CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) ELSE '' END AS query,
  ARRAY[
    CASE WHEN relkind = 'm' THEN 'MATERIALIZED' END,
    CASE WHEN relpersistence = 'u' THEN 'UNLOGGED' END,
    CASE WHEN c.oid IN (SELECT inhrelid FROM pg_inherits) THEN (SELECT CASE WHEN relispartition
       THEN 'PARTITION OF ' || min(inhparent::regclass::text) || ' ' || pg_get_expr(relpartbound, c.oid)
       ELSE 'INHERITS (' || string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) || ')' END
     FROM pg_inherits WHERE inhrelid = c.oid) END,
    CASE WHEN relkind = 'p' THEN 'PARTITION BY ' || pg_get_partkeydef(c.oid) END,
    'WITH (' || array_to_string(reloptions, ', ') || ')',
    'SERVER ' || quote_ident(srvname)
  ] AS clauses,
  ftoptions AS options,
  ARRAY[CASE WHEN relforcerowsecurity THEN 'FORCE' END, CASE WHEN relrowsecurity THEN 'ROW LEVEL SECURITY' END] AS security,
  pg_get_userbyid(relowner)::text AS owner, relacl::text[] AS acl, acldefault('r', relowner)::text[] AS usual_acl,
  ARRAY[
    CASE WHEN reloftype <> 0 THEN 'OF ' || reloftype::regtype END,
    CASE WHEN relam <> 0 THEN (SELECT format('SET ACCESS METHOD %I', amname) FROM pg_am WHERE oid = relam AND amname <> 'heap') END,
    CASE WHEN reltablespace <> 0 THEN (SELECT format('SET TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = reltablespace) END,
    CASE WHEN relispartition THEN (SELECT 'DETACH PENDING' FROM pg_inherits WHERE inhrelid = c.oid AND inhdetachpending) END, -- since 14
    CASE WHEN relkind IN ('r', 'p', 'm') THEN 'REPLICA IDENTITY ' || CASE relreplident WHEN 'n' THEN 'NOTHING' WHEN 'f' THEN 'FULL'
      WHEN 'i' THEN concat('USING INDEX ', (
        SELECT quote_ident(i.relname) FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid AND indisreplident)) END END,
    (SELECT format('CLUSTER ON %I', i.relname) FROM pg_index JOIN pg_class i ON i.oid = indexrelid
     WHERE indrelid = c.oid AND indisclustered),
    (SELECT 'SET (toast.' || array_to_string(t.reloptions, ', toast.') || ')' FROM pg_class t WHERE t.oid = c.reltoastrelid)
  ]
  -- The triggers that enforce foreign keys and deferred keys. Their own names hold a number that changes.
  || CASE WHEN relhastriggers THEN ARRAY(
    SELECT DISTINCT format('%s TRIGGER %s OF %I',
      CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, tgfoid::regproc, conname)
    FROM pg_trigger JOIN pg_constraint k ON k.oid = tgconstraint
    WHERE tgrelid = c.oid AND tgenabled <> 'O' AND contype <> 't') END AS settings
FROM wanted c LEFT JOIN (pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver) ON ftrelid = c.oid
