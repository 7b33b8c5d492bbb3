-- All that the catalogue says of a table and of what depends on it, less OIDs and sizes. Whole
-- catalogue rows are taken, so a property that a later version adds counts too.
WITH RECURSIVE parts (classid, objid) AS (
  SELECT CAST(CAST('pg_class' AS regclass) AS oid), CAST(to_regclass(?) AS oid)
  UNION
  SELECT d.classid, d.objid FROM parts
  JOIN pg_depend d ON d.refclassid = parts.classid AND d.refobjid = parts.objid
),
relations AS (
  SELECT c.*, CASE WHEN c.relnamespace <> CAST('pg_toast' AS regnamespace) THEN c.relname END AS name
  FROM parts JOIN pg_class c ON c.oid = objid AND classid = c.tableoid
)
SELECT concat(name, to_jsonb(r) - CAST('{oid, relname, reltype, relfilenode, reltoastrelid, relpages,
    reltuples, relallvisible, relallfrozen, relfrozenxid, relminmxid}' AS text[]),
  (SELECT to_jsonb(s) - 'seqrelid' FROM pg_sequence s WHERE seqrelid = r.oid),
  (SELECT to_jsonb(i) - 'indexrelid' - 'indrelid' - 'indcheckxmin' FROM pg_index i WHERE indexrelid = r.oid),
  (SELECT jsonb_agg(to_jsonb(a) - 'attrelid' ORDER BY attnum) FROM pg_attribute a WHERE attrelid = r.oid))
FROM relations r
UNION ALL
SELECT concat(pg_describe_object(classid, objid, 0),
  (SELECT string_agg(concat(objsubid, description), '' ORDER BY objsubid) FROM pg_description
   WHERE classoid = classid AND objoid = objid),
  (SELECT count(*) FROM pg_seclabel WHERE classoid = classid AND objoid = objid),
  (SELECT count(*) FROM pg_depend d WHERE d.classid = parts.classid AND d.objid = parts.objid),
  (SELECT count(*) FROM pg_subscription_rel WHERE srrelid = objid))
FROM parts WHERE objid NOT IN (SELECT oid FROM relations WHERE name IS NULL)
ORDER BY 1
