-- Needs: pg_foreign_data_wrapper
SELECT 'foreign data', 'foreign data wrapper ' || fdwname, tableoid, oid, fdwowner, fdwacl,
  concat('CREATE FOREIGN DATA WRAPPER ', quote_ident(fdwname),
    ' HANDLER ' || nullif(fdwhandler, 0)::regproc, ' VALIDATOR ' || nullif(fdwvalidator, 0)::regproc, (
      SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name COLLATE "C") || ')'
      FROM pg_options_to_table(fdwoptions))),
  NULL, NULL, NULL
FROM pg_foreign_data_wrapper WHERE $2 IS NULL;

-- Needs: pg_foreign_server
SELECT 'foreign data', 'server ' || srvname, s.tableoid, s.oid, srvowner, srvacl,
  concat('CREATE SERVER ', quote_ident(srvname), ' TYPE ' || quote_literal(srvtype), ' VERSION ' || quote_literal(srvversion),
    ' FOREIGN DATA WRAPPER ', quote_ident(fdwname), (
      SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name COLLATE "C") || ')'
      FROM pg_options_to_table(srvoptions))),
  NULL, NULL, NULL
FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw WHERE $2 IS NULL;

-- Only a superuser may read pg_user_mapping. This view hides the options on the conditions below.
-- Needs: pg_foreign_server
SELECT 'foreign data', format('user mapping for %s server %s', coalesce(name, 'PUBLIC'), m.srvname),
  'pg_user_mapping'::regclass, umid, NULL, NULL,
  CASE WHEN umoptions IS NOT NULL OR current_setting('is_superuser')::boolean
      OR (pg_has_role(srvowner, 'USAGE') AND (umuser = 0 OR usename = current_user))
      OR (usename = current_user AND has_server_privilege(srvid, 'USAGE'))
    THEN concat('CREATE USER MAPPING FOR ', coalesce(quote_ident(name), 'PUBLIC'), ' SERVER ', quote_ident(m.srvname), (
      SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name COLLATE "C") || ')'
      FROM pg_options_to_table(umoptions))) END,
  NULL, NULL, NULL
FROM pg_user_mappings m JOIN pg_foreign_server s ON s.oid = srvid LEFT JOIN role ON role.oid = umuser WHERE $2 IS NULL
