-- Needs: pg_ts_config WHERE cfgnamespace IN (SELECT oid FROM space)
SELECT 'text search', 'text search configuration ' || prefix || cfgname, c.tableoid, c.oid, cfgowner, NULL,
  format('CREATE TEXT SEARCH CONFIGURATION %s (parser = %I)', c.oid::regconfig, prsname),
  ARRAY(
    SELECT format('ADD MAPPING FOR %I WITH %s', alias, string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno))
    FROM pg_ts_config_map JOIN ts_token_type(cfgparser) ON tokid = maptokentype WHERE mapcfg = c.oid GROUP BY alias),
  NULL, NULL
FROM pg_ts_config c JOIN space s ON s.oid = cfgnamespace JOIN pg_ts_parser p ON p.oid = cfgparser;

-- Needs: pg_ts_dict WHERE dictnamespace IN (SELECT oid FROM space)
SELECT 'text search', 'text search dictionary ' || prefix || dictname, d.tableoid, d.oid, dictowner, NULL,
  format('CREATE TEXT SEARCH DICTIONARY %s (template = %I%s)', d.oid::regdictionary, tmplname, ', ' || dictinitoption),
  NULL, NULL, NULL
FROM pg_ts_dict d JOIN space s ON s.oid = dictnamespace JOIN pg_ts_template t ON t.oid = dicttemplate;

-- Needs: pg_ts_parser WHERE prsnamespace IN (SELECT oid FROM space)
SELECT 'text search', 'text search parser ' || prefix || prsname, p.tableoid, p.oid, NULL, NULL,
  format('CREATE TEXT SEARCH PARSER %I (start = %s, gettoken = %s, end = %s, lextypes = %s%s)', prsname,
    prsstart, prstoken, prsend, prslextype, ', headline = ' || nullif(prsheadline::text, '-')),
  NULL, NULL, NULL
FROM pg_ts_parser p JOIN space s ON s.oid = prsnamespace;

-- Needs: pg_ts_template WHERE tmplnamespace IN (SELECT oid FROM space)
SELECT 'text search', 'text search template ' || prefix || tmplname, t.tableoid, t.oid, NULL, NULL,
  format('CREATE TEXT SEARCH TEMPLATE %I (%slexize = %s)', tmplname, 'init = ' || nullif(tmplinit::text, '-') || ', ', tmpllexize),
  NULL, NULL, NULL
FROM pg_ts_template t JOIN space s ON s.oid = tmplnamespace
