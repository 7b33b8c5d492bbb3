-- For each of the given tables, a number that changes with any DDL on it, on its partitions or on
-- the types and functions that it may use. A catalogue row's xmin changes whenever the row is rewritten.
WITH RECURSIVE tree (root, oid, link) AS (
  SELECT root, root, CAST('' AS text) FROM unnest(CAST(? AS oid[])) AS given (root)
  UNION ALL
  SELECT tree.root, i.inhrelid, CAST(i.xmin AS text) FROM tree
  JOIN pg_inherits i ON i.inhparent = tree.oid
)
SELECT tree.root, sum(hashtextextended(concat_ws(' ', c.oid, c.xmin, tree.link, a.stamp, a.names,
    (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
    (SELECT sum(CAST(indexrelid AS bigint)) FROM pg_index
     WHERE indrelid = c.oid AND indisunique AND indisvalid),
    (SELECT sum(CAST(oid AS bigint)) FROM pg_publication_rel WHERE prrelid = c.oid),
    CASE WHEN CAST(current_setting('server_version_num') AS int) >= 180000 THEN
      (SELECT count(*) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated)
    END,
    CASE WHEN a.has_generated THEN
      (SELECT sum(hashtext(CAST(p.xmin AS text)))
       FROM pg_attrdef d, regexp_matches(CAST(d.adbin AS text), 'funcid ([0-9]+)', 'g') AS called (id), pg_proc p
       WHERE d.adrelid = c.oid AND p.oid = CAST(called.id[1] AS oid))
    END,
    (SELECT sum(CAST(CAST(xmin AS text) AS bigint)) FROM pg_publication),
    CASE WHEN a.has_user_type THEN
      (SELECT sum(hashtext(CAST(xmin AS text))) FROM (
         SELECT xmin FROM pg_enum
         UNION ALL
         SELECT xmin FROM pg_constraint WHERE contypid >= 16384
         UNION ALL
         SELECT xmin FROM pg_namespace WHERE nspname !~ '^pg_'
         UNION ALL
         SELECT y.xmin FROM pg_type y WHERE y.oid >= 16384 AND y.typrelid = 0 AND y.typelem = 0
         UNION ALL
         SELECT xmin FROM pg_class WHERE relkind = 'c'
         UNION ALL
         SELECT f.xmin FROM pg_class t JOIN pg_attribute f ON f.attrelid = t.oid WHERE t.relkind = 'c'
       ) AS definitions)
    END), 0))
FROM tree
JOIN pg_class c ON c.oid = tree.oid
CROSS JOIN LATERAL (
  SELECT sum(CAST(CAST(xmin AS text) AS bigint)) AS stamp, max(atttypid) >= 16384 AS has_user_type,
    bool_or(attgenerated <> '') AS has_generated,
    string_agg(concat(format_type(atttypid, NULL), CAST(attcollation AS regcollation)), '' ORDER BY attnum)
      FILTER (WHERE greatest(atttypid, attcollation) >= 16384) AS names
  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
) AS a
GROUP BY tree.root
