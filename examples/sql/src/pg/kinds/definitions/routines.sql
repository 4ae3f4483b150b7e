-- Needs: pg_proc WHERE prokind = 'a' AND pronamespace IN (SELECT oid FROM space)
SELECT 'aggregate', format('%s%s(%s)', prefix, proname, oidvectortypes(proargtypes)), f.tableoid, f.oid, proowner, proacl,
  concat('CREATE AGGREGATE ', f.oid::regprocedure, ' (sfunc = ', aggtransfn, ', stype = ', aggtranstype::regtype,
    ', finalfunc = ' || nullif(aggfinalfn::text, '-'), ', initcond = ' || quote_literal(agginitval), ')'),
  ARRAY[
    CASE WHEN proargnames IS NOT NULL OR proargmodes IS NOT NULL OR aggkind <> 'n'
      THEN 'arguments = (' || pg_get_function_arguments(f.oid) || ')' END,
    CASE WHEN aggkind = 'h' THEN 'hypothetical' END,
    CASE proparallel WHEN 's' THEN 'parallel = safe' WHEN 'r' THEN 'parallel = restricted' END,
    'sspace = ' || nullif(aggtransspace, 0), 'sortop = ' || nullif(aggsortop, 0)::regoperator,
    CASE WHEN aggfinalextra THEN 'finalfunc_extra' END, CASE WHEN aggmfinalextra THEN 'mfinalfunc_extra' END,
    'finalfunc_modify = ' || CASE aggfinalmodify WHEN 's' THEN 'shareable' WHEN 'w' THEN 'read_write' END,
    'mfinalfunc_modify = ' || CASE aggmfinalmodify WHEN 's' THEN 'shareable' WHEN 'w' THEN 'read_write' END,
    'combinefunc = ' || nullif(aggcombinefn::text, '-'), 'serialfunc = ' || nullif(aggserialfn::text, '-'),
    'deserialfunc = ' || nullif(aggdeserialfn::text, '-'), 'msfunc = ' || nullif(aggmtransfn::text, '-'),
    'minvfunc = ' || nullif(aggminvtransfn::text, '-'), 'mfinalfunc = ' || nullif(aggmfinalfn::text, '-'),
    'mstype = ' || nullif(aggmtranstype, 0)::regtype, 'msspace = ' || nullif(aggmtransspace, 0),
    'minitcond = ' || quote_literal(aggminitval)],
  NULL, NULL
FROM pg_aggregate JOIN pg_proc f ON f.oid = aggfnoid JOIN space s ON s.oid = pronamespace;

-- Needs: pg_operator WHERE oprnamespace IN (SELECT oid FROM space)
SELECT 'operator', 'operator ' || o.oid::regoperator, o.tableoid, o.oid, oprowner, NULL,
  concat('CREATE OPERATOR ', prefix, oprname, ' (', concat_ws(', ',
    'function = ' || nullif(oprcode::text, '-'), 'leftarg = ' || nullif(oprleft, 0)::regtype,
    'rightarg = ' || nullif(oprright, 0)::regtype,
    'commutator = OPERATOR(' || split_part(nullif(oprcom, 0)::regoperator::text, '(', 1) || ')',
    'negator = OPERATOR(' || split_part(nullif(oprnegate, 0)::regoperator::text, '(', 1) || ')',
    'restrict = ' || nullif(oprrest::text, '-'), 'join = ' || nullif(oprjoin::text, '-'),
    CASE WHEN oprcanhash THEN 'hashes' END, CASE WHEN oprcanmerge THEN 'merges' END), ')'),
  NULL, NULL, NULL
FROM pg_operator o JOIN space s ON s.oid = oprnamespace;

-- The operators and functions of a class are listed with its family, since a restore may move them between the two.
-- Needs: pg_opfamily WHERE opfnamespace IN (SELECT oid FROM space)
SELECT 'operator family', format('operator family %s%s using %s', prefix, opfname, amname), f.tableoid, f.oid, opfowner, NULL,
  format('CREATE OPERATOR FAMILY %I USING %I', opfname, amname),
  ARRAY(
    SELECT concat('ADD OPERATOR ', amopstrategy, ' ', amopopr::regoperator,
      (SELECT format(' FOR ORDER BY %I', opfname) FROM pg_opfamily WHERE oid = amopsortfamily))
    FROM pg_amop WHERE amopfamily = f.oid
    UNION ALL
    SELECT format('ADD FUNCTION %s (%s, %s) %s', amprocnum, amproclefttype::regtype, amprocrighttype::regtype, amproc::regprocedure)
    FROM pg_amproc WHERE amprocfamily = f.oid),
  NULL, NULL
FROM pg_opfamily f JOIN space s ON s.oid = opfnamespace JOIN pg_am m ON m.oid = opfmethod;

-- Needs: pg_opclass WHERE opcnamespace IN (SELECT oid FROM space)
SELECT 'operator class', format('operator class %s%s using %s', prefix, opcname, amname), c.tableoid, c.oid, opcowner, NULL,
  format('CREATE OPERATOR CLASS %I %sFOR TYPE %s USING %I FAMILY %I AS STORAGE %s', opcname, CASE WHEN opcdefault THEN 'DEFAULT ' END,
    opcintype::regtype, amname, opfname, coalesce(nullif(opckeytype, 0), opcintype)::regtype),
  NULL, NULL, NULL
FROM pg_opclass c JOIN space s ON s.oid = opcnamespace JOIN pg_am m ON m.oid = opcmethod JOIN pg_opfamily f ON f.oid = opcfamily;

-- Needs: pg_am WHERE oid >= 16384
SELECT 'access method', 'access method ' || amname, tableoid, oid, NULL, NULL,
  format('CREATE ACCESS METHOD %I TYPE %s HANDLER %s', amname, CASE amtype WHEN 'i' THEN 'INDEX' ELSE 'TABLE' END, amhandler),
  NULL, NULL, NULL
FROM pg_am WHERE oid >= 16384 AND $2 IS NULL;

SELECT 'language', 'language ' || lanname, tableoid, oid, lanowner, lanacl,
  concat('CREATE ', CASE WHEN lanpltrusted THEN 'TRUSTED ' END, 'LANGUAGE ', quote_ident(lanname), ' HANDLER ', lanplcallfoid::regproc,
    ' INLINE ' || nullif(laninline, 0)::regproc, ' VALIDATOR ' || nullif(lanvalidator, 0)::regproc),
  NULL, NULL, NULL
FROM pg_language WHERE lanispl AND $2 IS NULL;

-- Needs: pg_transform
SELECT 'transform', format('transform for %s language %s', trftype::regtype, lanname), t.tableoid, t.oid, NULL, NULL,
  format('CREATE TRANSFORM FOR %s LANGUAGE %I (%s)', trftype::regtype, lanname, concat_ws(', ',
    'FROM SQL WITH FUNCTION ' || nullif(trffromsql::oid, 0)::regprocedure, 'TO SQL WITH FUNCTION ' || nullif(trftosql::oid, 0)::regprocedure)),
  NULL, NULL, NULL
FROM pg_transform t JOIN pg_language l ON l.oid = trflang WHERE $2 IS NULL;

-- Needs: pg_event_trigger
SELECT 'event trigger', 'event trigger ' || evtname, tableoid, oid, evtowner, NULL,
  concat('CREATE EVENT TRIGGER ', quote_ident(evtname), ' ON ', evtevent,
    (SELECT ' WHEN TAG IN (' || string_agg(quote_literal(tag), ', ' ORDER BY tag COLLATE "C") || ')' FROM unnest(evttags) AS tag),
    ' EXECUTE FUNCTION ', evtfoid::regprocedure),
  ARRAY[CASE evtenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END],
  NULL, NULL
FROM pg_event_trigger WHERE $2 IS NULL
