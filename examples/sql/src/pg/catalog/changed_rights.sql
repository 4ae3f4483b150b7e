-- Rights on what is no element, each with the element that they go to and what they were at first.
-- First the default privileges.
SELECT CASE WHEN defaclnamespace = 0 THEN 'pg_database' ELSE 'pg_namespace' END::regclass::oid AS catalog,
  CASE WHEN defaclnamespace = 0 THEN (SELECT oid FROM this) ELSE defaclnamespace END AS oid,
  format('new %s of %s', CASE defaclobjtype WHEN 'r' THEN 'tables' WHEN 'S' THEN 'sequences' WHEN 'f' THEN 'functions'
    WHEN 'T' THEN 'types' WHEN 'n' THEN 'schemas' WHEN 'L' THEN 'large objects' ELSE defaclobjtype::text END,
    (SELECT name FROM role WHERE oid = defaclrole)) AS object,
  pg_get_userbyid(defaclrole)::text AS owner, defaclacl::text[] AS acl,
  CASE WHEN defaclnamespace = 0 THEN acldefault(translate(defaclobjtype::text, 'S', 's')::"char", defaclrole)::text[]
    ELSE '{}' END AS usual_acl
FROM pg_default_acl
UNION ALL
-- Then the members of extensions, and what is built in.
SELECT CASE WHEN e.oid IS NULL THEN 'pg_database' ELSE 'pg_extension' END::regclass,
  coalesce(e.oid, (SELECT oid FROM this)),
  (SELECT type || ' ' || identity FROM pg_identify_object(catalog, o.oid, part)),
  pg_get_userbyid(owner), acl::text[], coalesce(initprivs, acldefault(kind::"char", owner))::text[]
FROM (
  SELECT tableoid, oid, 0, proacl, 'f', proowner, pronamespace FROM pg_proc
  UNION ALL SELECT tableoid, oid, 0, relacl, CASE relkind WHEN 'S' THEN 's' ELSE 'r' END, relowner, relnamespace FROM pg_class
  UNION ALL SELECT c.tableoid, c.oid, attnum, attacl, 'c', relowner, relnamespace
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE NOT attisdropped AND attrelid = ANY (ARRAY(
      SELECT oid FROM pg_class WHERE relnamespace = 11
      UNION ALL SELECT objid FROM pg_depend
      WHERE (refclassid, classid) = ('pg_extension'::regclass, 'pg_class'::regclass)))
  UNION ALL SELECT tableoid, oid, 0, typacl, 'T', typowner, typnamespace FROM pg_type
  UNION ALL SELECT tableoid, oid, 0, nspacl, 'n', nspowner, oid FROM pg_namespace
  UNION ALL SELECT tableoid, oid, 0, lanacl, 'l', lanowner, CASE WHEN oid < 16384 THEN 11 END FROM pg_language
  UNION ALL SELECT tableoid, oid, 0, fdwacl, 'F', fdwowner, NULL FROM pg_foreign_data_wrapper
  UNION ALL SELECT tableoid, oid, 0, srvacl, 'S', srvowner, NULL FROM pg_foreign_server
) AS o (catalog, oid, part, acl, kind, owner, namespace)
LEFT JOIN pg_init_privs ON (classoid, objoid, objsubid) = (catalog, o.oid, part)
LEFT JOIN (pg_depend JOIN pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid) AND extname <> 'plpgsql')
  ON (classid, objid, deptype) = (catalog, o.oid, 'e')
-- 11 is pg_catalog.
WHERE acl IS NOT NULL AND (e.oid IS NOT NULL OR namespace = 11) AND acl IS DISTINCT FROM initprivs
