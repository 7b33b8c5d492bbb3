-- For each of the given tables, a number that changes with any DDL on it, on its partitions or on
-- the types that it may use. A catalogue row's xmin changes whenever the row is rewritten.
WITH RECURSIVE tree (root, oid, link) AS (
  SELECT root, root, CAST('' AS text) FROM unnest(CAST(? AS oid[])) AS given (root)
  UNION ALL
  SELECT tree.root, i.inhrelid, CAST(i.xmin AS text) FROM tree
  JOIN pg_inherits i ON i.inhparent = tree.oid
)
SELECT tree.root, sum(hashtextextended(concat_ws(' ', c.oid, c.xmin, tree.link, a.stamp,
    (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
    (SELECT sum(CAST(indexrelid AS bigint)) FROM pg_index
     WHERE indrelid = c.oid AND indisunique AND indisvalid),
    (SELECT sum(CAST(oid AS bigint)) FROM pg_publication_rel WHERE prrelid = c.oid),
    (SELECT xmin FROM pg_publication WHERE pubname = 'synchpoint'),
    CASE WHEN a.has_user_type THEN
      (SELECT sum(hashtext(CAST(xmin AS text))) FROM (
         SELECT xmin FROM pg_enum
         UNION ALL
         SELECT f.xmin FROM pg_class t JOIN pg_attribute f ON f.attrelid = t.oid WHERE t.relkind = 'c'
       ) AS definitions)
    END), 0))
FROM tree
JOIN pg_class c ON c.oid = tree.oid
CROSS JOIN LATERAL (
  SELECT sum(CAST(CAST(xmin AS text) AS bigint)) AS stamp, max(atttypid) >= 16384 AS has_user_type
  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
) AS a
GROUP BY tree.root
