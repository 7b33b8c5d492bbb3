-- The views, routines and free-standing sequences that are not the system's, ours, an extension's
-- or part of a type.
SELECT DISTINCT kind, n.nspname, name
FROM (SELECT CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'sequence' END,
             relnamespace, relname, tableoid, oid
      FROM pg_class WHERE relkind IN ('v', 'm', 'S')
      UNION ALL
      SELECT CASE prokind WHEN 'p' THEN 'procedure' ELSE 'function' END, pronamespace, proname, tableoid, oid
      FROM pg_proc
     ) AS object (kind, namespace, name, catalogue, id)
JOIN pg_namespace n ON n.oid = namespace
WHERE n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', 'asn')
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = catalogue AND objid = id AND deptype IN ('e', 'i', 'a'))
ORDER BY 1, 2, 3
