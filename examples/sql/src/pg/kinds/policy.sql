-- Needs: pg_policy
SELECT 'policy', format('%s on %s', polname, name), p.tableoid, p.oid, NULL, NULL,
  concat_ws(' ', 'CREATE POLICY', quote_ident(polname), 'ON', polrelid::regclass,
    CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE' END, 'FOR ' || nullif(command, 'ALL'),
    (SELECT 'TO ' || string_agg(quote_ident(r.name), ', ' ORDER BY r.name COLLATE "C") FROM role r WHERE r.oid = ANY (polroles)),
    'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'),
  NULL,
  json_build_object('name', polname, 'command', command, 'restrictive', NOT polpermissive,
    'roles', ARRAY(SELECT r.name FROM role r WHERE r.oid = ANY (polroles) ORDER BY r.name COLLATE "C"),
    'using', pg_get_expr(polqual, polrelid), 'with_check', pg_get_expr(polwithcheck, polrelid)),
  name
FROM pg_policy p JOIN relation c ON c.oid = polrelid, LATERAL (SELECT CASE polcmd
  WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END) AS its (command)
