-- What tables may be built on.
SELECT 'schema' AS kind, quote_ident(nspname) AS name, nspname AS bare_name, true AS is_planned,
  format('CREATE SCHEMA %I', nspname) AS "create", format('DROP SCHEMA %I', nspname) AS "drop"
FROM space WHERE (CAST('pg_namespace' AS regclass), oid) NOT IN (TABLE implied) ORDER BY oid;

SELECT 'extension' AS kind, quote_ident(extname) AS name, extname AS bare_name,
  format('CREATE EXTENSION %I SCHEMA %s', extname, CAST(extnamespace AS regnamespace)) AS "create",
  format('ALTER EXTENSION %I SET SCHEMA %s', extname, CAST(extnamespace AS regnamespace)) AS "alter",
  format('DROP EXTENSION %I', extname) AS "drop"
FROM pg_extension WHERE extname <> 'plpgsql' ORDER BY oid;

-- The catalogue's column for an ICU locale has had three names.
SELECT 'collation' AS kind, spelt AS name, collname AS bare_name, true AS is_planned,
  format('CREATE COLLATION %s (provider = %s, %s, deterministic = %s%s)', spelt,
    CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
    CASE WHEN collprovider = 'c' THEN format('lc_collate = %L, lc_ctype = %L', collcollate, collctype)
         ELSE format('locale = %L', coalesce(j ->> 'colllocale', j ->> 'colliculocale', j ->> 'collcollate')) END,
    CAST(collisdeterministic AS text), ', rules = ' || quote_literal(j ->> 'collicurules')) AS "create",
  'DROP COLLATION ' || spelt AS "drop"
FROM pg_collation c JOIN space ON space.oid = collnamespace, to_jsonb(c) AS j, format('%I.%I', nspname, collname) AS spelt
WHERE c.oid >= 16384 AND collname !~ '^(ibmsnap|synchpoint)_' AND (c.tableoid, c.oid) NOT IN (TABLE implied) ORDER BY c.oid;

SELECT 'type' AS kind, spelt AS name, typname AS bare_name,
  EXISTS (SELECT FROM pg_depend WHERE refclassid = CAST('pg_type' AS regclass) AND refobjid IN (t.oid, typarray) AND objsubid > 0) AS is_planned,
  CASE typtype
    WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', spelt,
      (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    WHEN 'd' THEN format('CREATE DOMAIN %s AS %s%s', spelt, format_type(typbasetype, typtypmod),
      (SELECT ' COLLATE ' || CAST(t.typcollation AS regcollation) FROM pg_type WHERE oid = t.typbasetype AND typcollation <> t.typcollation))
    WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', spelt,
      (SELECT string_agg(format('%I %s%s', attname, format_type(atttypid, atttypmod),
         CASE WHEN attcollation NOT IN (0, 100) THEN ' COLLATE ' || CAST(attcollation AS regcollation) END), ', ' ORDER BY attnum)
       FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped))
    WHEN 'r' THEN (SELECT format('CREATE TYPE %s AS RANGE (%s)', spelt, concat_ws(', ', 'subtype = ' || format_type(rngsubtype, NULL),
        'multirange_type_name = ' || format_type(rngmultitypid, NULL), 'subtype_diff = ' || CAST(nullif(CAST(rngsubdiff AS oid), 0) AS regproc),
        CASE WHEN rngcollation NOT IN (0, 100) THEN 'collation = ' || CAST(rngcollation AS regcollation) END))
      FROM pg_range WHERE rngtypid = t.oid)
  END AS "create",
  (SELECT array_agg(format('ALTER TYPE %s ADD VALUE IF NOT EXISTS %L%s', spelt, enumlabel, ' BEFORE ' || quote_literal(next)) ORDER BY enumsortorder DESC)
   FROM (SELECT *, lead(enumlabel) OVER (ORDER BY enumsortorder) AS next FROM pg_enum WHERE enumtypid = t.oid) e) AS "alter",
  'DROP TYPE ' || spelt AS "drop"
FROM user_type t ORDER BY oid;

-- One that acts as its owner is closed to others until it has the right one.
SELECT word AS kind, spelt AS name, proname AS bare_name, prosrc LIKE '%ON UPDATE CURRENT_TIMESTAMP%' AS is_planned,
  pg_get_functiondef(oid) AS text, pg_get_functiondef(oid) AS "alter",
  array_remove(ARRAY[pg_get_functiondef(oid), CASE WHEN prosecdef THEN format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', spelt) END], NULL) AS "create", 'DROP ROUTINE ' || spelt AS "drop"
FROM routine WHERE prokind <> 'a' ORDER BY oid;

SELECT word AS kind, r.spelt AS name, proname AS bare_name,
  format('CREATE AGGREGATE %I.%I(%s) (%s)', nspname, proname, coalesce(nullif(pg_get_function_arguments(r.oid), ''), '*'), concat_ws(', ',
    'sfunc = ' || aggtransfn, 'stype = ' || format_type(aggtranstype, NULL), 'sspace = ' || nullif(aggtransspace, 0),
    'initcond = ' || quote_literal(agginitval), 'mstype = ' || format_type(nullif(aggmtranstype, 0), NULL),
    'msspace = ' || nullif(aggmtransspace, 0), 'minitcond = ' || quote_literal(aggminitval),
    (SELECT string_agg(part || ' = ' || f, ', ') FROM (VALUES ('finalfunc', aggfinalfn), ('combinefunc', aggcombinefn), ('serialfunc', aggserialfn),
       ('deserialfunc', aggdeserialfn), ('msfunc', aggmtransfn), ('minvfunc', aggminvtransfn), ('mfinalfunc', aggmfinalfn)) AS v (part, f) WHERE f <> 0),
    CASE WHEN aggfinalextra THEN 'finalfunc_extra' END, CASE WHEN aggmfinalextra THEN 'mfinalfunc_extra' END,
    'finalfunc_modify = ' || CASE aggfinalmodify WHEN 'r' THEN 'read_only' WHEN 's' THEN 'shareable' ELSE 'read_write' END,
    (SELECT format('sortop = OPERATOR(%s.%s)', CAST(oprnamespace AS regnamespace), oprname) FROM pg_operator WHERE oid = aggsortop),
    CASE aggkind WHEN 'h' THEN 'hypothetical' END, CASE proparallel WHEN 's' THEN 'parallel = safe' WHEN 'r' THEN 'parallel = restricted' END)) AS "create",
  'DROP AGGREGATE ' || r.spelt AS "drop"
FROM routine r JOIN pg_aggregate ON aggfnoid = r.oid JOIN space ON space.oid = pronamespace ORDER BY r.oid;

SELECT 'operator' AS kind, CAST(CAST(o.oid AS regoperator) AS text) AS name, oprname AS bare_name,
  format('CREATE OPERATOR %I.%s (%s)', nspname, oprname, concat_ws(', ', 'function = ' || oprcode,
    'leftarg = ' || format_type(nullif(oprleft, 0), NULL), 'rightarg = ' || format_type(oprright, NULL),
    (SELECT string_agg(format('%s = OPERATOR(%s.%s)', part, CAST(p.oprnamespace AS regnamespace), p.oprname), ', ' ORDER BY part)
     FROM (VALUES ('commutator', o.oprcom), ('negator', o.oprnegate)) AS v (part, oid) JOIN pg_operator p USING (oid)),
    CASE WHEN oprrest <> 0 THEN 'restrict = ' || oprrest END, CASE WHEN oprjoin <> 0 THEN 'join = ' || oprjoin END,
    CASE WHEN oprcanhash THEN 'hashes' END, CASE WHEN oprcanmerge THEN 'merges' END)) AS "create",
  'DROP OPERATOR ' || CAST(o.oid AS regoperator) AS "drop"
FROM pg_operator o JOIN space ON space.oid = oprnamespace
WHERE o.oid >= 16384 AND oprcode <> 0 AND (o.tableoid, o.oid) NOT IN (TABLE implied) ORDER BY o.oid;

SELECT 'cast' AS kind, spelt AS name,
  format('CREATE CAST %s %s%s', spelt,
    CASE castmethod WHEN 'b' THEN 'WITHOUT FUNCTION' WHEN 'i' THEN 'WITH INOUT' ELSE 'WITH FUNCTION ' || CAST(castfunc AS regprocedure) END,
    CASE castcontext WHEN 'a' THEN ' AS ASSIGNMENT' WHEN 'i' THEN ' AS IMPLICIT' END) AS "create", 'DROP CAST ' || spelt AS "drop"
FROM pg_cast c, format('(%s AS %s)', format_type(castsource, NULL), format_type(casttarget, NULL)) AS spelt
WHERE oid >= 16384 AND (tableoid, oid) NOT IN (TABLE implied) ORDER BY oid;

SELECT 'text search dictionary' AS kind, spelt AS name, dictname AS bare_name,
  format('CREATE TEXT SEARCH DICTIONARY %s (%s)', spelt, concat_ws(', ', format('template = %s.%I', CAST(tmplnamespace AS regnamespace), tmplname), dictinitoption)) AS "create",
  'DROP TEXT SEARCH DICTIONARY ' || spelt AS "drop"
FROM pg_ts_dict d JOIN space ON space.oid = dictnamespace JOIN pg_ts_template t ON t.oid = dicttemplate, format('%I.%I', nspname, dictname) AS spelt
WHERE (d.tableoid, d.oid) NOT IN (TABLE implied) ORDER BY d.oid;

SELECT 'text search configuration' AS kind, spelt AS name, cfgname AS bare_name,
  format('CREATE TEXT SEARCH CONFIGURATION %s (parser = %s.%I)', spelt, CAST(prsnamespace AS regnamespace), prsname) || mappings AS "create",
  (SELECT format('ALTER TEXT SEARCH CONFIGURATION %s DROP MAPPING IF EXISTS FOR %s', spelt, string_agg(alias, ', ')) FROM ts_token_type(cfgparser)) || mappings AS "alter",
  'DROP TEXT SEARCH CONFIGURATION ' || spelt AS "drop"
FROM pg_ts_config c JOIN space ON space.oid = cfgnamespace JOIN pg_ts_parser p ON p.oid = cfgparser, format('%I.%I', nspname, cfgname) AS spelt,
  LATERAL (SELECT ARRAY(SELECT format('ALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', spelt, alias,
                                      string_agg(CAST(CAST(mapdict AS regdictionary) AS text), ', ' ORDER BY mapseqno))
           FROM pg_ts_config_map JOIN ts_token_type(cfgparser) ON tokid = maptokentype WHERE mapcfg = c.oid GROUP BY alias ORDER BY alias)) AS m (mappings)
WHERE (c.tableoid, c.oid) NOT IN (TABLE implied) ORDER BY c.oid;

-- One that a column owns moves with its table.
SELECT 'sequence' AS kind, spelt AS name, relname AS bare_name, true AS is_planned, (SELECT home FROM rel WHERE oid = owner_table) AS home,
  format('CREATE %sSEQUENCE %s AS %s %s', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, spelt, type, options) AS "create",
  format('ALTER SEQUENCE %s AS %s %s', spelt, type, options) AS "alter", 'DROP SEQUENCE ' || spelt AS "drop"
FROM rel JOIN sequence_options ON seqrelid = rel.oid WHERE deptype IS DISTINCT FROM 'i' ORDER BY oid;

-- A domain takes no new rule once it is used within another type.
SELECT 'domain ' || part AS kind, name, true AS is_planned, altering || adding AS "create", altering || dropping AS "drop"
FROM user_type t, format('ALTER DOMAIN %s ', spelt) AS altering, LATERAL (
  SELECT 'default', spelt, 'SET DEFAULT ' || pg_get_expr(typdefaultbin, 0), 'DROP DEFAULT' WHERE typdefaultbin IS NOT NULL
  UNION ALL
  SELECT 'NOT NULL', spelt, 'SET NOT NULL', 'DROP NOT NULL' WHERE typnotnull
  UNION ALL
  SELECT 'check', format('%I on %s', conname, spelt), format('ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)), format('DROP CONSTRAINT %I', conname)
  FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'
) AS rule (part, name, adding, dropping)
WHERE typtype = 'd' ORDER BY t.oid;
