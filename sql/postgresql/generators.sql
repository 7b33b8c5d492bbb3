-- The start of a query over what computes some generated columns of a table and of its partitions:
-- each expression, and each function in it that the user can redefine.
WITH RECURSIVE tree (oid) AS (
  SELECT CAST(? AS oid)
  UNION ALL
  SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid
),
expressions AS (
  SELECT d.*, a.attname FROM tree
  JOIN pg_attribute a ON a.attrelid = tree.oid AND a.attgenerated <> ''
    AND a.attname = ANY (CAST(? AS name[]))
  JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
),
functions AS (
  SELECT p.oid, p.prosrc, p.prosqlbody, e.attname
  FROM expressions e, regexp_matches(CAST(e.adbin AS text), 'funcid ([0-9]+)', 'g') AS called (id),
    pg_proc p, pg_language l
  WHERE p.oid = CAST(called.id[1] AS oid) AND p.oid >= 16384 AND l.oid = p.prolang
    AND l.lanname NOT IN ('c', 'internal')
)
