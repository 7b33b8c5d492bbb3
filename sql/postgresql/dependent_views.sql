-- The views that depend on a table's column, directly or not, each after those that it reads. With
-- each, the statements that make it again, and those that give it its grants. The former are NULL
-- if it has something that they would lose.
WITH RECURSIVE readers (oid, depth) AS (
  SELECT r.ev_class, 1
  FROM pg_attribute a
  JOIN pg_depend d ON d.refclassid = CAST('pg_class' AS regclass) AND d.refobjid = a.attrelid
    AND d.refobjsubid = a.attnum
  JOIN pg_rewrite r ON d.classid = r.tableoid AND d.objid = r.oid
  WHERE a.attrelid = to_regclass(?) AND a.attname = CAST(? AS name)
  UNION
  SELECT r.ev_class, depth + 1
  FROM readers
  JOIN pg_depend d ON d.refclassid = CAST('pg_class' AS regclass) AND d.refobjid = readers.oid
  JOIN pg_rewrite r ON d.classid = r.tableoid AND d.objid = r.oid
  WHERE r.ev_class <> readers.oid AND depth < 100
)
SELECT name,
  CASE WHEN c.relkind = 'v' AND NOT c.relhastriggers AND c.relpersistence = 'p'
    AND NOT EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND rulename <> '_RETURN')
    AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND (attacl IS NOT NULL OR atthasdef))
    AND NOT EXISTS (SELECT FROM pg_seclabel WHERE classoid = c.tableoid AND objoid = c.oid)
  THEN concat(
    format('CREATE VIEW %s %s AS %s', name,
      'WITH (' || array_to_string(c.reloptions, ', ') || ')', pg_get_viewdef(c.oid)),
    format('ALTER VIEW %s OWNER TO %s;', name, CAST(c.relowner AS regrole)),
    (SELECT string_agg(format('COMMENT ON %s IS %L;',
       CASE WHEN objsubid = 0 THEN 'VIEW ' || name ELSE format('COLUMN %s.%I', name, attname) END,
       description), '')
     FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
     WHERE classoid = c.tableoid AND objoid = c.oid))
  END,
  (SELECT string_agg(format('GRANT %s ON %s TO %s%s;', privilege_type, name,
     CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END,
     CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '')
   FROM aclexplode(COALESCE(c.relacl, acldefault('r', c.relowner))))
FROM (SELECT oid, max(depth) AS depth FROM readers GROUP BY oid) AS found
JOIN pg_class c ON c.oid = found.oid,
  LATERAL format('%s.%I', CAST(c.relnamespace AS regnamespace), c.relname) AS name
ORDER BY depth, name
