-- Needs: pg_publication
SELECT 'publication', 'publication ' || pubname, p.tableoid, p.oid, pubowner, NULL,
  concat('CREATE PUBLICATION ', quote_ident(pubname), ' FOR ' || nullif(concat_ws(', ',
    CASE WHEN puballtables THEN 'ALL TABLES' END,
    (SELECT 'TABLE ' || string_agg(concat(prrelid::regclass
        , (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' -- since 15
           FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs)) -- since 15
        , ' WHERE (' || pg_get_expr(prqual, prrelid) || ')' -- since 15
      ), ', ' ORDER BY prrelid::regclass::text COLLATE "C")
     FROM pg_publication_rel WHERE prpubid = p.oid)
    , (SELECT 'TABLES IN SCHEMA ' || string_agg(pnnspid::regnamespace::text, ', ' ORDER BY pnnspid::regnamespace::text COLLATE "C") -- since 15
       FROM pg_publication_namespace WHERE pnpubid = p.oid) -- since 15
    ), ''),
    ' WITH (' || nullif(concat_ws(', ',
      CASE WHEN NOT (pubinsert AND pubupdate AND pubdelete AND pubtruncate) THEN format('publish = %L', concat_ws(', ',
        CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
        CASE WHEN pubdelete THEN 'delete' END, CASE WHEN pubtruncate THEN 'truncate' END)) END,
      CASE WHEN pubgencols <> 'n' THEN 'publish_generated_columns = stored' END, -- since 18
      CASE WHEN pubviaroot THEN 'publish_via_partition_root = true' END), '') || ')'),
  NULL, NULL, NULL
FROM pg_publication p WHERE $2 IS NULL;

-- Few may read the connection, and on version 13 the number and `synchronous_commit`.
-- Needs: pg_subscription
SELECT 'subscription', 'subscription ' || subname, 'pg_subscription'::regclass,
  (pg_get_object_address('subscription', ARRAY[subname::text], '{}')).objid, subowner, NULL,
  format('CREATE SUBSCRIPTION %I CONNECTION %L PUBLICATION %s WITH (connect = false, synchronous_commit = %L)', -- with connections
    subname, subconninfo, (SELECT string_agg(quote_ident(name), ', ') FROM unnest(subpublications) AS name), subsynccommit), -- with connections
  NULL, -- without connections
  ARRAY[
    CASE WHEN subenabled THEN 'ENABLE' END,
    CASE WHEN subbinary THEN 'SET (binary = true)' END, -- since 14
    format('SET (streaming = %s)', CASE left(substream::text, 1) WHEN 't' THEN 'on' WHEN 'p' THEN 'parallel' ELSE 'off' END), -- since 14
    CASE WHEN subtwophasestate <> 'd' THEN 'SET (two_phase = true)' END, -- since 15
    CASE WHEN subdisableonerr THEN 'SET (disable_on_error = true)' END, -- since 15
    CASE WHEN NOT subpasswordrequired THEN 'SET (password_required = false)' END, -- since 16
    CASE WHEN subrunasowner THEN 'SET (run_as_owner = true)' END, -- since 16
    'SET (origin = ' || nullif(suborigin, 'any') || ')', -- since 16
    CASE WHEN subfailover THEN 'SET (failover = true)' END, -- since 17
    format('SET (slot_name = %s)', coalesce(quote_literal(subslotname), 'NONE')),
    'SET PUBLICATION ' || (SELECT string_agg(quote_ident(name), ', ') FROM unnest(subpublications) AS name)],
  NULL, NULL
FROM pg_subscription JOIN this ON this.oid = subdbid WHERE $2 IS NULL
