-- Needs: pg_class WHERE relkind = 'c'
SELECT 'composite type', prefix || typname, t.tableoid, t.oid, typowner, typacl,
  format('CREATE TYPE %s AS (%s)', t.oid::regtype, (
    SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped)),
  ARRAY(
    SELECT format('ATTRIBUTE %I COLLATE %s', attname, attcollation::regcollation)
    FROM pg_attribute JOIN pg_type its ON its.oid = atttypid WHERE attrelid = t.typrelid AND attcollation <> its.typcollation),
  NULL, NULL
FROM pg_type t JOIN space s ON s.oid = typnamespace JOIN pg_class c ON c.oid = typrelid WHERE relkind = 'c';

-- Needs: pg_type WHERE typtype = 'r' AND typnamespace IN (SELECT oid FROM space)
SELECT 'range type', prefix || t.typname, t.tableoid, t.oid, t.typowner, t.typacl,
  format('CREATE TYPE %s AS RANGE (subtype = %s)', t.oid::regtype, rngsubtype::regtype),
  ARRAY[
    (SELECT format('subtype_opclass = %I', opcname) FROM pg_opclass WHERE oid = rngsubopc AND NOT opcdefault),
    CASE WHEN rngcollation <> sub.typcollation THEN 'collation = ' || rngcollation::regcollation END,
    (SELECT 'multirange_type_name = ' || m.oid::regtype FROM pg_type m WHERE m.oid = rngmultitypid -- since 14
      AND (m.typnamespace <> t.typnamespace -- since 14
        OR m.typname NOT IN (regexp_replace(t.typname, 'range', 'multirange'), t.typname || '_multirange'))), -- since 14
    'canonical = ' || nullif(rngcanonical::text, '-'),
    'subtype_diff = ' || nullif(rngsubdiff::text, '-')],
  NULL, NULL
FROM pg_type t JOIN space s ON s.oid = t.typnamespace JOIN pg_range ON rngtypid = t.oid JOIN pg_type sub ON sub.oid = rngsubtype;

SELECT 'base type', 'type ' || prefix || typname, t.tableoid, t.oid, typowner, typacl,
  concat('CREATE TYPE ', t.oid::regtype, CASE WHEN typisdefined THEN concat(
    ' (input = ', typinput, ', output = ', typoutput, ', receive = ' || nullif(typreceive::text, '-'),
    ', send = ' || nullif(typsend::text, '-'), ', typmod_in = ' || nullif(typmodin::text, '-'),
    ', typmod_out = ' || nullif(typmodout::text, '-'), ', analyze = ' || nullif(typanalyze::text, '-'),
    ', subscript = ' || nullif(nullif(typsubscript::text, '-'), 'raw_array_subscript_handler'), -- since 14
    ', internallength = ' || nullif(typlen, -1), CASE WHEN typbyval THEN ', passedbyvalue' END,
    ', alignment = ' || CASE typalign WHEN 'c' THEN 'char' WHEN 's' THEN 'int2' WHEN 'd' THEN 'double' END,
    ', storage = ' || CASE typstorage WHEN 'e' THEN 'external' WHEN 'm' THEN 'main' WHEN 'x' THEN 'extended' END,
    ', category = ' || quote_literal(nullif(typcategory::text, 'U')), CASE WHEN typispreferred THEN ', preferred = true' END,
    ', default = ' || quote_literal(typdefault), ', element = ' || nullif(typelem, 0)::regtype,
    ', delimiter = ' || quote_literal(nullif(typdelim::text, ',')), CASE WHEN typcollation <> 0 THEN ', collatable = true' END, ')') END),
  NULL, NULL, NULL
-- An array type is left out as what its element's type brings along.
FROM pg_type t JOIN space s ON s.oid = typnamespace WHERE typtype IN ('b', 'p') AND typinput <> 'array_in'::regproc;

-- Needs: pg_cast WHERE oid >= 16384
SELECT 'cast', format('cast (%s AS %s)', castsource::regtype, casttarget::regtype), tableoid, oid, NULL, NULL,
  concat_ws(' ', format('CREATE CAST (%s AS %s)', castsource::regtype, casttarget::regtype),
    CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END,
    CASE castcontext WHEN 'a' THEN 'AS ASSIGNMENT' WHEN 'i' THEN 'AS IMPLICIT' END),
  NULL, NULL, NULL
FROM pg_cast WHERE oid >= 16384 AND ($2 IS NULL OR EXISTS (
  SELECT FROM pg_type t JOIN space s ON s.oid = typnamespace WHERE t.oid IN (castsource, casttarget)));

-- The column of the locale has had three names.
-- Needs: pg_collation WHERE collnamespace IN (SELECT oid FROM space)
SELECT 'collation', 'collation ' || prefix || collname, l.tableoid, l.oid, collowner, NULL,
  format('CREATE COLLATION %s (provider = %s, locale = %L, deterministic = %s)', l.oid::regcollation,
    CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END, locale, collisdeterministic::text),
  ARRAY['lc_ctype = ' || quote_literal(nullif(collctype::text, collcollate::text)), 'rules = ' || quote_literal(to_json(l) ->> 'collicurules')],
  NULL, NULL
FROM pg_collation l JOIN space s ON s.oid = collnamespace,
  coalesce(collcollate::text, to_json(l) ->> 'colliculocale', to_json(l) ->> 'colllocale') AS locale
-- The kit makes this one for a model that names it.
WHERE (collname, locale, collisdeterministic) <> ('NOCASE', 'und-u-ks-level2', false);

-- Needs: pg_conversion WHERE connamespace IN (SELECT oid FROM space)
SELECT 'conversion', 'conversion ' || prefix || conname, v.tableoid, v.oid, conowner, NULL,
  format('CREATE %sCONVERSION %I FOR %L TO %L FROM %s', CASE WHEN condefault THEN 'DEFAULT ' END, conname,
    pg_encoding_to_char(conforencoding), pg_encoding_to_char(contoencoding), conproc),
  NULL, NULL, NULL
FROM pg_conversion v JOIN space s ON s.oid = connamespace
