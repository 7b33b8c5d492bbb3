-- For each leaf partition of a table, and each level above it that is partitioned by plain columns
-- first: that column's number in the table, the bounds, and whether they are negated. Read without locking. Text counts only
-- where equal means the same bytes.
WITH RECURSIVE tree (oid, path) AS (
  SELECT CAST(? AS oid), CAST('{}' AS oid[])
  UNION ALL
  SELECT i.inhrelid, path || i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid
)
SELECT tree.oid, root.attnum, pg_get_expr(bounded.relpartbound, 0), bounded.oid <> level.oid
FROM tree
JOIN pg_class leaf ON leaf.oid = tree.oid AND leaf.relkind <> 'p'
CROSS JOIN LATERAL unnest(tree.path) WITH ORDINALITY AS step (oid, depth)
JOIN pg_class level ON level.oid = step.oid AND level.relispartition
JOIN pg_inherits i ON i.inhrelid = level.oid
JOIN pg_partitioned_table p ON p.partrelid = i.inhparent
-- A default partition has what its siblings have not.
CROSS JOIN LATERAL (
  SELECT level.oid, level.relpartbound WHERE level.oid <> p.partdefid
  UNION ALL
  SELECT sibling.oid, sibling.relpartbound FROM pg_inherits s JOIN pg_class sibling ON sibling.oid = s.inhrelid
  WHERE level.oid = p.partdefid AND p.partnatts = 1 AND s.inhparent = p.partrelid AND s.inhrelid <> level.oid
    AND NOT s.inhdetachpending
) AS bounded
JOIN pg_opclass o ON o.oid = p.partclass[0] AND o.opcdefault
JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = p.partattrs[0] AND a.attcollation = p.partcollation[0]
JOIN pg_attribute root ON root.attrelid = (SELECT oid FROM tree WHERE path = '{}') AND root.attname = a.attname
WHERE NOT EXISTS (SELECT FROM pg_collation c WHERE c.oid = a.attcollation AND NOT c.collisdeterministic)
ORDER BY tree.oid, step.depth, bounded.oid
