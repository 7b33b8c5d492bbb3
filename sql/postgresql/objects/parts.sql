-- What tables and views have besides their columns.

-- A partition begins with its parent's defaults, which the source's may lack.
SELECT 'default of' AS kind, full_name AS name, attname AS bare_name, home, 'computes' AS role,
  relkind IN ('r', 'p') AND NOT relispartition OR expression IS NOT DISTINCT FROM (
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attribute a JOIN pg_attrdef ON adrelid = a.attrelid AND adnum = a.attnum
    WHERE a.attrelid = pg_partition_root(col.attrelid) AND a.attname = col.attname) AS is_planned, expression IS NULL AS is_vacant,
  altering || coalesce('SET DEFAULT ' || expression, 'DROP DEFAULT') AS "create",
  altering || coalesce('SET DEFAULT ' || expression, 'DROP DEFAULT') AS "alter", altering || 'DROP DEFAULT' AS "drop"
FROM col WHERE attgenerated = '' AND attidentity = '' AND relkind <> 'f' AND (atthasdef OR attinhcount > 0) ORDER BY attrelid, attnum;

SELECT 'NOT NULL of' AS kind, full_name AS name, attname AS bare_name, home, NOT relispartition AS is_planned,
  format('ALTER TABLE %s ALTER COLUMN %I SET NOT NULL', spelt, attname) AS "create",
  format('ALTER TABLE %s ALTER COLUMN %I DROP NOT NULL', spelt, attname) AS "drop"
FROM col WHERE attnotnull AND home IS NOT NULL AND (attinhcount = 0 OR NOT EXISTS (
    SELECT FROM pg_inherits JOIN pg_attribute parent ON parent.attrelid = inhparent
    WHERE inhrelid = col.attrelid AND parent.attname = col.attname AND parent.attnotnull))
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'n' AND conkey[1] = attnum AND NOT convalidated)
ORDER BY attrelid, attnum;

-- From version 18 on it is a constraint, with a name.
SELECT 'name of NOT NULL of' AS kind, full_name AS name, home, true AS is_planned, renaming AS "create", renaming AS "alter"
FROM col JOIN pg_constraint ON conrelid = attrelid AND contype = 'n' AND conkey[1] = attnum AND conislocal AND convalidated,
  concat('DO ', quote_literal(format(
    'DECLARE n name; BEGIN FOR n IN SELECT conname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1] '
    'WHERE conrelid = CAST(%1$L AS regclass) AND contype = ''n'' AND attname = %2$L AND conname <> %3$L '
    'LOOP EXECUTE format(''ALTER TABLE %%s RENAME CONSTRAINT %%I TO %%I'', %1$L, n, %3$L); END LOOP; END', spelt, attname, conname))) AS renaming
WHERE NOT relispartition ORDER BY attrelid, attnum;

-- A partition is made with its parent's.
SELECT 'own order of the columns of' AS kind, spelt AS name, relname AS bare_name, home
FROM tab JOIN pg_inherits ON inhrelid = tab.oid
WHERE relispartition AND (SELECT count(DISTINCT names) > 1 FROM (
  SELECT array_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid IN (inhrelid, inhparent) AND attnum > 0 AND NOT attisdropped
  GROUP BY attrelid) AS orders (names));

-- No statement gives an ordinary column an expression.
SELECT 'generation of' AS kind, full_name AS name, relname || '.' || attname AS bare_name, home, 'computes' AS role, true AS is_planned,
  format('ALTER TABLE %s DROP COLUMN %I, ADD COLUMN %s GENERATED ALWAYS AS (%s) %s', spelt, attname, declared, expression,
         CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) AS "create",
  format('ALTER TABLE %s ALTER COLUMN %I DROP EXPRESSION', spelt, attname) AS "drop"
FROM col WHERE attgenerated <> '' AND attinhcount = 0 AND home IS NOT NULL ORDER BY attrelid, attnum;

-- No update may set a column that is generated always.
SELECT 'identity of' AS kind, full_name AS name, relname || '.' || attname AS bare_name, home, 'computes' AS role, true AS is_planned,
  format(adding, CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END) AS "create",
  CASE attidentity WHEN 'a' THEN format(adding, 'BY DEFAULT') END AS quiet_create,
  CASE attidentity WHEN 'a' THEN this || 'SET GENERATED ALWAYS' END AS wake, this || 'DROP IDENTITY' AS "drop"
FROM col JOIN sequence_options ON owner_table = attrelid AND owner_column = attnum AND deptype = 'i',
  format('ALTER TABLE %s ALTER COLUMN %I ', spelt, attname) AS this,
  concat(replace(this, '%', '%%'), 'ADD GENERATED %s AS IDENTITY ',
         replace(format('(SEQUENCE NAME %s %s)', CAST(seqrelid AS regclass), options), '%', '%%')) AS adding
ORDER BY attrelid, attnum;

-- A sequence must have its table's owner.
SELECT 'column of sequence' AS kind, s.spelt AS name, col.home, true AS is_planned, owning AS "create", owning AS "alter",
  format('ALTER SEQUENCE %s OWNED BY NONE', s.spelt) AS "drop"
FROM rel s JOIN sequence_options ON seqrelid = s.oid AND deptype = 'a' JOIN col ON attrelid = owner_table AND attnum = owner_column,
  concat('DO ', quote_literal(format(
    'BEGIN ALTER SEQUENCE %1$s OWNED BY NONE; EXECUTE format(''ALTER SEQUENCE %%s OWNER TO %%s'', %1$L, '
    '(SELECT CAST(relowner AS regrole) FROM pg_class WHERE oid = CAST(%2$L AS regclass))); ALTER SEQUENCE %1$s OWNED BY %3$s; END',
    s.spelt, col.spelt, full_name))) AS owning
ORDER BY s.oid;

SELECT word AS kind, spelt AS name, relname AS bare_name, 'reads tables' AS role,
  format('CREATE %s %s%s AS %s', upper(word), spelt, options, query) AS text,
  format('CREATE %s %s%s AS %s%s', upper(word), spelt, options, query, CASE WHEN NOT relispopulated THEN ' WITH NO DATA' END) AS "create",
  CASE relkind WHEN 'v' THEN format('CREATE OR REPLACE VIEW %s%s AS %s', spelt, options, query) END AS "alter",
  CASE WHEN relkind = 'm' AND relispopulated THEN 'REFRESH MATERIALIZED VIEW ' || spelt END AS wake,
  format('DROP %s %s', upper(word), spelt) AS "drop", true AS may_cascade
FROM rel, rtrim(pg_get_viewdef(oid), ';') AS query, concat(' WITH (' || array_to_string(reloptions, ', ') || ')') AS options
WHERE relkind IN ('v', 'm') ORDER BY oid;

-- Apply needs one key from the start. A partition gets its parent's indexes by itself, but under
-- names of the server's choice.
SELECT CASE WHEN parent IS NOT NULL THEN 'name of index' WHEN k.oid IS NULL THEN 'index' ELSE 'constraint' END AS kind,
  CASE WHEN parent IS NOT NULL THEN format('%s on %s', CAST(parent AS regclass), rel.spelt)
       WHEN k.oid IS NULL THEN index_name ELSE format('%I on %s', conname, rel.spelt) END AS name, x.relname AS bare_name, home,
  CASE WHEN parent IS NULL AND (indisunique OR indisexclusion) AND NOT is_key THEN 'restricts' END AS role,
  parent IS NULL AND is_key AND x.relname !~ '^ibmsnap_' AS is_of_table, x.relname ~ '^ibmsnap_' AS is_stand_in,
  parent IS NOT NULL OR (rel.relkind <> 'm' AND NOT rel.relispartition AND NOT indisexclusion) AS is_planned,
  CASE WHEN parent IS NOT NULL THEN renaming
       WHEN k.oid IS NULL THEN replace(pg_get_indexdef(x.oid), ' ON ONLY ' || rel.spelt || ' USING ', ' ON ' || rel.spelt || ' USING ')
       ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', rel.spelt, conname, pg_get_constraintdef(k.oid)) END AS "create",
  CASE WHEN parent IS NOT NULL THEN renaming END AS "alter",
  CASE WHEN parent IS NOT NULL THEN NULL WHEN k.oid IS NULL THEN 'DROP INDEX ' || index_name
       ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', rel.spelt, conname) END AS "drop", true AS may_cascade
FROM rel JOIN pg_index i ON indrelid = rel.oid JOIN pg_class x ON x.oid = indexrelid
LEFT JOIN pg_constraint k ON conindid = x.oid AND conrelid = rel.oid AND contype IN ('p', 'u', 'x')
LEFT JOIN (SELECT inhrelid, inhparent AS parent FROM pg_inherits) AS p ON inhrelid = x.oid,
  CAST(CAST(x.oid AS regclass) AS text) AS index_name,
  LATERAL (SELECT home IS NOT NULL AND NOT rel.relispartition AND (indisprimary OR (indisunique AND indpred IS NULL AND indexprs IS NULL
    AND (indisreplident OR NOT EXISTS (SELECT FROM pg_index WHERE indrelid = rel.oid AND indisprimary))))) AS key (is_key),
  concat('DO ', quote_literal(format(
    'DECLARE n regclass := (SELECT indexrelid FROM pg_inherits JOIN pg_index ON indexrelid = inhrelid WHERE inhparent = CAST(%L AS regclass) '
    'AND indrelid = CAST(%L AS regclass)); BEGIN IF n IS DISTINCT FROM to_regclass(%L) THEN EXECUTE format(''ALTER INDEX %%s RENAME TO %%I'', n, %L); END IF; END',
    CAST(parent AS regclass), rel.spelt, index_name, x.relname))) AS renaming
WHERE indisvalid ORDER BY rel.relispartition, x.oid;

SELECT 'constraint' AS kind, format('%I on %s', conname, spelt) AS name, conname AS bare_name, home,
  CASE contype WHEN 'f' THEN 'refers' ELSE 'restricts' END AS role, NOT relispartition AND contype <> 'n' AS is_planned,
  format('ALTER TABLE %s ADD CONSTRAINT %I %s', spelt, conname, pg_get_constraintdef(k.oid)) AS "create",
  format('ALTER TABLE %s DROP CONSTRAINT %I', spelt, conname) AS "drop"
FROM tab JOIN pg_constraint k ON conrelid = tab.oid
WHERE (contype IN ('c', 'f') OR (contype = 'n' AND NOT convalidated)) AND conislocal AND conparentid = 0 ORDER BY depth, k.oid;

SELECT kind, format('%I on %s', bare_name, spelt) AS name, bare_name, home, 'acts' AS role, is_planned, state = 'O' AS is_suspendable,
  array_remove(ARRAY[definition, CASE WHEN state <> 'O' THEN format(switching, setting) END], NULL) AS "create",
  CASE WHEN is_live THEN ARRAY[definition, format(switching, 'DISABLE')] END AS quiet_create, format(switching, 'DISABLE') AS quieten,
  CASE WHEN is_live THEN format(switching, setting) END AS wake, format('DROP %s IF EXISTS %I ON %s', upper(kind), bare_name, spelt) AS "drop"
FROM rel JOIN (
  SELECT 'trigger', tgname, tgrelid, tgenabled, pg_get_triggerdef(oid), oid,
    (SELECT prosrc LIKE '%ON UPDATE CURRENT_TIMESTAMP%' FROM pg_proc WHERE oid = tgfoid) FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0
  UNION ALL
  SELECT 'rule', rulename, ev_class, ev_enabled, rtrim(pg_get_ruledef(oid), ';'), oid, false FROM pg_rewrite WHERE rulename <> '_RETURN' AND oid >= 16384
) AS actor (kind, bare_name, owner, state, definition, id, is_planned) ON owner = rel.oid,
  LATERAL (SELECT state <> 'D' AND home IS NOT NULL,
    CASE state WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE' END,
    'ALTER TABLE ' || replace(spelt, '%', '%%') || ' %s ' || upper(kind) || ' ' || replace(quote_ident(bare_name), '%', '%%')) AS s (is_live, setting, switching)
ORDER BY id;

-- Waking the parent's would overwrite it.
SELECT 'state of trigger' AS kind, format('%I on %s', own.tgname, spelt) AS name, own.tgname AS bare_name, home,
  switching AS "create", 'SELECT' AS quiet_create, switching AS wake
FROM tab JOIN pg_trigger own ON own.tgrelid = tab.oid JOIN pg_trigger parent ON parent.oid = own.tgparentid,
  format('ALTER TABLE %s %s TRIGGER %I', spelt,
    CASE own.tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE' END, own.tgname) AS switching
WHERE own.tgenabled <> parent.tgenabled AND NOT parent.tgisinternal ORDER BY depth, own.oid;

SELECT 'policy' AS kind, format('%I on %s', polname, spelt) AS name, polname AS bare_name, home, 'guards' AS role,
  concat(format('CREATE POLICY %I ON %s AS %s FOR %s TO %s', polname, spelt, CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
      CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
      (SELECT string_agg(name, ', ' ORDER BY name) FROM unnest(polroles) AS id, concat(CASE id WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(id AS regrole) AS text) END) AS name)),
    ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')') AS "create",
  format('DROP POLICY %I ON %s', polname, spelt) AS "drop"
FROM rel JOIN pg_policy p ON polrelid = rel.oid ORDER BY p.oid;

-- Forced policies would hold for Apply too. REPLICA IDENTITY FULL may be Capture's doing.
SELECT kind, spelt AS name, relname AS bare_name, home, CASE WHEN kind LIKE '%security%' THEN 'guards' END AS role,
  altering || adding AS "create", altering || adding AS "alter", altering || dropping AS "drop",
  CASE WHEN adding LIKE 'FORCE%' THEN 'SELECT' END AS quiet_create, CASE WHEN adding LIKE 'FORCE%' THEN altering || adding END AS wake
FROM rel, format('ALTER TABLE %s ', spelt) AS altering, LATERAL (
  SELECT 'row-level security of', 'ENABLE ROW LEVEL SECURITY', 'DISABLE ROW LEVEL SECURITY' WHERE relrowsecurity
  UNION ALL
  SELECT 'forced row-level security of', 'FORCE ROW LEVEL SECURITY', 'NO FORCE ROW LEVEL SECURITY' WHERE relforcerowsecurity
  UNION ALL
  SELECT 'replica identity of', 'REPLICA IDENTITY ' || identity, 'REPLICA IDENTITY DEFAULT'
  FROM coalesce(nullif(CAST(? AS jsonb) ->> CAST(rel.oid AS text), ''), CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING'
    ELSE (SELECT 'USING INDEX ' || quote_ident(x.relname) FROM pg_index JOIN pg_class x ON x.oid = indexrelid WHERE indrelid = rel.oid AND indisreplident) END) AS identity
  WHERE home IS NOT NULL AND identity <> 'DEFAULT'
  UNION ALL
  SELECT 'clustering of', format('CLUSTER ON %I', x.relname), 'SET WITHOUT CLUSTER'
  FROM pg_index JOIN pg_class x ON x.oid = indexrelid WHERE indrelid = rel.oid AND indisclustered
  UNION ALL
  SELECT 'tablespace of', format('SET TABLESPACE %I', spcname), 'SET TABLESPACE pg_default' FROM pg_tablespace WHERE oid = reltablespace
  UNION ALL
  SELECT format('parent %s of', CAST(inhparent AS regclass)), 'INHERIT ' || CAST(inhparent AS regclass), 'NO INHERIT ' || CAST(inhparent AS regclass)
  FROM pg_inherits WHERE inhrelid = rel.oid AND NOT relispartition
  UNION ALL
  SELECT format('option %s of', name), format('SET (%s = %L)', name, option_value), format('RESET (%s)', name)
  FROM (SELECT option_name, option_value FROM pg_options_to_table(reloptions) UNION ALL
        SELECT 'toast.' || option_name, option_value FROM pg_options_to_table((SELECT reloptions FROM pg_class WHERE oid = rel.reltoastrelid))) AS o (name, option_value)
  WHERE home IS NOT NULL
) AS setting (kind, adding, dropping)
ORDER BY rel.oid;

SELECT kind, full_name AS name, attname AS bare_name, home, altering || adding AS "create", altering || adding AS "alter", altering || dropping AS "drop"
FROM col JOIN pg_type t ON t.oid = atttypid, LATERAL (
  SELECT 'statistics target of', 'SET STATISTICS ' || attstattarget, 'SET STATISTICS -1' WHERE attstattarget >= 0
  UNION ALL
  SELECT 'storage of', 'SET STORAGE ' || (CAST(words AS jsonb) ->> CAST(attstorage AS text)), 'SET STORAGE ' || (CAST(words AS jsonb) ->> CAST(typstorage AS text))
  FROM concat('{"p": "PLAIN", "e": "EXTERNAL", "m": "MAIN", "x": "EXTENDED"}') AS words WHERE attstorage <> typstorage AND relkind <> 'v'
  UNION ALL
  SELECT 'compression of', 'SET COMPRESSION ' || CASE attcompression WHEN 'l' THEN 'lz4' ELSE 'pglz' END, 'SET COMPRESSION DEFAULT' WHERE attcompression <> ''
  UNION ALL
  SELECT format('option %s of', option_name), format('SET (%s = %L)', option_name, option_value), format('RESET (%s)', option_name) FROM pg_options_to_table(attoptions)
) AS setting (kind, adding, dropping)
WHERE attstattarget >= 0 OR attstorage <> typstorage OR attcompression <> '' OR attoptions IS NOT NULL ORDER BY attrelid, attnum;

SELECT 'statistics' AS kind, name, stxname AS bare_name, home, pg_get_statisticsobjdef(s.oid) AS "create", 'DROP STATISTICS ' || name AS "drop"
FROM rel JOIN pg_statistic_ext s ON stxrelid = rel.oid, format('%s.%I', CAST(stxnamespace AS regnamespace), stxname) AS name ORDER BY s.oid;
