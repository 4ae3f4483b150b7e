SELECT attrelid AS relation, attnum, attname AS name, format_type(atttypid, atttypmod) AS ty,
  attnotnull, attgenerated, attidentity, attacl::text[] AS acl,
  CASE WHEN attacl IS NOT NULL THEN pg_get_userbyid(relowner)::text END AS owner,
  -- From version 17, a partition shows its table's identity column as its own.
  relispartition AS shares_identity, -- since 17
  false AS shares_identity, -- before 17
  -- A default names no column, so the server can print it without the cost and the lock of opening its table.
  pg_get_expr(adbin, CASE WHEN attgenerated = '' THEN 0::oid ELSE adrelid END) AS expression,
  -- 100 is the database's own collation.
  CASE WHEN attcollation NOT IN (0, 100, typcollation) THEN (
    SELECT collname::text FROM pg_collation WHERE oid = attcollation) END AS collation,
  -- Whether its default draws on a sequence that it owns, as a serial column's does.
  atthasdef AND attnotnull AND atttypid IN (20, 21, 23) AND (
    SELECT count(*) > 0 FROM pg_depend d JOIN pg_sequence ON seqrelid = d.objid
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = attrelid AND d.refobjsubid = attnum
      AND d.classid = 'pg_class'::regclass AND attgenerated = ''
      AND pg_get_expr(adbin, 0) = format('nextval(%L::regclass)', seqrelid::regclass)) AS is_serial,
  -- Most columns have no setting, and NULL is cheaper than an empty array.
  CASE WHEN attstorage <> typstorage THEN ARRAY['SET STORAGE ' ||
    CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END] END
  || CASE WHEN attcompression <> '' THEN ARRAY['SET COMPRESSION ' || -- since 14
    CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' ELSE attcompression::text END] END -- since 14
  || CASE WHEN attstattarget >= 0 THEN ARRAY['SET STATISTICS ' || attstattarget] END
  || CASE WHEN attoptions IS NOT NULL THEN ARRAY['SET (' || array_to_string(attoptions, ', ') || ')'] END
  || CASE WHEN attfdwoptions IS NOT NULL THEN ARRAY(
    SELECT 'OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name) || ')'
    FROM pg_options_to_table(attfdwoptions)) END
  -- The name of a collation does not say which schema's it is.
  || CASE WHEN attcollation <> typcollation AND (attcollation = 100 OR attcollation >= 16384) THEN ARRAY(
    SELECT 'COLLATE ' || oid::regcollation FROM pg_collation
    WHERE oid = attcollation AND (oid = 100 OR NOT pg_collation_is_visible(oid))) END
  || CASE WHEN NOT attislocal AND NOT relispartition THEN ARRAY['INHERITED'] END AS settings
FROM wanted c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attnum > 0 AND NOT attisdropped
