-- Precedes each query of this folder. Those give a row for each object of the user's, with columns
-- that apply/ports/schema_object.hpp describes; a statement may stand for a list of one. They run
-- with an empty search path, so that every name has its schema.
WITH RECURSIVE space AS (
  SELECT oid, nspname, nspowner, nspacl FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$|asn$|ibmsnap_[0-9]+$)'
), -- What an extension has brought, or the server has made as a part of something else.
implied AS MATERIALIZED (
  SELECT classid, objid FROM pg_depend WHERE deptype IN ('e', 'i') AND objid >= 16384 AND objsubid = 0
), rel AS (
  SELECT c.*, format('%I.%I', nspname, relname) AS spelt,
    CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'S' THEN 'sequence'
                 WHEN 'f' THEN 'foreign table' ELSE 'table' END AS word,
    -- The table whose member holds its rows.
    CASE WHEN relispartition THEN (SELECT ARRAY[n.nspname, root.relname] FROM pg_class root
                                   JOIN pg_namespace n ON n.oid = root.relnamespace WHERE root.oid = pg_partition_root(c.oid))
         WHEN relkind IN ('r', 'p') THEN ARRAY[nspname, relname] END AS home
  FROM pg_class c JOIN space ON space.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'm', 'S', 'f') AND relname !~ '^ibmsnap_'
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
), lineage (oid, depth) AS (
  SELECT inhrelid, 1 FROM pg_inherits
  UNION ALL
  SELECT inhrelid, depth + 1 FROM lineage JOIN pg_inherits ON inhparent = lineage.oid
), tab AS (
  SELECT rel.*, coalesce(depth, 0) AS depth FROM rel LEFT JOIN (SELECT oid, max(depth) AS depth FROM lineage GROUP BY oid) l USING (oid)
  WHERE relkind IN ('r', 'p')
), col AS (
  SELECT a.*, rel.spelt, rel.home, rel.relname, rel.relkind, rel.relispartition, format('%s.%I', spelt, attname) AS full_name,
    format('ALTER TABLE ONLY %s ALTER COLUMN %I ', spelt, attname) AS altering,
    CASE WHEN atthasdef THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END AS expression,
    format('%I %s', attname, format_type(atttypid, atttypmod))
      || CASE WHEN attcollation <> 0 AND attcollation <> (SELECT typcollation FROM pg_type WHERE oid = atttypid)
              THEN ' COLLATE ' || CAST(attcollation AS regcollation) ELSE '' END AS declared
  FROM rel JOIN pg_attribute a ON attrelid = rel.oid
  WHERE attnum > 0 AND NOT attisdropped AND relkind <> 'S'
), user_type AS (
  SELECT t.*, format('%I.%I', nspname, typname) AS spelt FROM pg_type t JOIN space ON space.oid = typnamespace
  WHERE typname !~ '^ibmsnap_' AND typtype <> 'm' AND (t.tableoid, t.oid) NOT IN (TABLE implied)
), routine AS (
  SELECT p.*, format('%I.%I(%s)', nspname, proname, CASE WHEN prokind = 'a' AND pronargs = 0 THEN '*' ELSE pg_get_function_identity_arguments(p.oid) END) AS spelt,
    CASE prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END AS word
  FROM pg_proc p JOIN space ON space.oid = pronamespace
  WHERE p.oid >= 16384 AND (p.tableoid, p.oid) NOT IN (TABLE implied)
), sequence_options AS (
  SELECT seqrelid, format('START WITH %s INCREMENT BY %s MINVALUE %s MAXVALUE %s CACHE %s %s', seqstart, seqincrement,
                          seqmin, seqmax, seqcache, CASE WHEN seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END) AS options,
    format_type(seqtypid, NULL) AS type, deptype, refobjid AS owner_table, refobjsubid AS owner_column
  FROM pg_sequence LEFT JOIN pg_depend ON classid = CAST('pg_class' AS regclass) AND objid = seqrelid
    AND refclassid = classid AND deptype IN ('a', 'i')
)
