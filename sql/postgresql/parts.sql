-- The tables that hold a table's rows: itself, or its leaf partitions. Read without locking them.
WITH RECURSIVE tree (oid, attached) AS (
  SELECT CAST(? AS oid), CAST(0 AS oid)
  UNION ALL
  -- ATTACH PARTITION rewrites the row of every column in the command that makes the link. Only a
  -- table that was created as a partition has an inherited column from an earlier command.
  SELECT i.inhrelid, CASE WHEN EXISTS (
      SELECT FROM pg_attribute a
      WHERE a.attrelid = i.inhrelid AND a.attinhcount > 0 AND NOT a.attisdropped AND a.xmin = i.xmin
        AND CAST(CAST(a.cmin AS text) AS bigint) < CAST(CAST(i.cmin AS text) AS bigint))
    THEN tree.attached ELSE i.inhrelid END
  FROM tree
  JOIN pg_inherits i ON i.inhparent = tree.oid AND NOT i.inhdetachpending
  JOIN pg_class child ON child.oid = i.inhrelid AND child.relispartition
)
SELECT c.oid, n.nspname, c.relname, c.relkind = 'r' AND c.relpersistence = 'p',
  pg_has_role(c.relowner, 'USAGE') AND NOT pg_is_in_recovery(),
  pg_get_userbyid(c.relowner), c.reltoastrelid <> 0, c.relfilenode,
  (SELECT sum(CAST(CAST(a.xmin AS text) AS bigint)) FROM pg_attribute a
   WHERE a.attrelid = c.oid AND a.attnum > 0),
  -- A partition that was detached and attached again has a new row here.
  (SELECT max(CAST(i.xmin AS text)) FROM pg_inherits i WHERE i.inhrelid = c.oid),
  -- REINDEX CONCURRENTLY gives an index a new OID, but not its constraint.
  (SELECT coalesce(con.oid, u.indexrelid) FROM pg_index u
   LEFT JOIN pg_constraint con ON con.conindid = u.indexrelid AND con.conrelid = c.oid AND con.contype IN ('p', 'u')
   WHERE u.indrelid = c.oid AND u.indisunique AND u.indisvalid AND u.indpred IS NULL AND u.indexprs IS NULL
   ORDER BY u.indisprimary DESC, u.indisreplident DESC, u.indimmediate DESC, 1 LIMIT 1),
  r.oid, coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL,
  CASE c.relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' WHEN 'd' THEN 'DEFAULT'
    ELSE coalesce('USING INDEX ' || (SELECT quote_ident(relname) FROM pg_class WHERE oid = k.indexrelid),
                  'NOTHING') END,
  (SELECT to_json(coalesce(array_agg(a.attname), '{}')) FROM pg_attribute a
   WHERE a.attrelid = c.oid AND a.attnum = ANY ((CAST(k.indkey AS int2[]))[0:k.indnkeyatts - 1])),
  (SELECT to_json(coalesce(array_agg(a.attname), '{}')) FROM pg_attribute a
   WHERE a.attrelid = c.oid AND a.attnum > 0 AND a.atthasmissing),
  (SELECT to_json(coalesce(array_agg(a.attname), '{}')) FROM pg_attribute a
   WHERE a.attrelid = c.oid AND a.attnum > 0 AND a.attlen = -1 AND NOT a.attisdropped),
  -- What makes the application's updates fail under REPLICA IDENTITY FULL, once we publish the table.
  coalesce(
    (SELECT 'its column ' || quote_ident(min(a.attname)) || ' is virtual' FROM pg_attribute a
     WHERE a.attrelid = c.oid AND a.attgenerated = 'v' AND NOT a.attisdropped),
    (SELECT 'it has a generated column, and the publication synchpoint is from before PostgreSQL 18' FROM pg_publication o
     WHERE o.pubname = 'synchpoint' AND to_jsonb(o) ->> 'pubgencols' = 'n'
       AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 's' AND NOT attisdropped))),
  -- What else would make its writes fail under that.
  coalesce(
    (SELECT 'the subscription ' || quote_ident(min(s.subname)) || ' finds its rows by its present identity'
     FROM pg_subscription_rel fed JOIN pg_subscription s ON s.oid = fed.srsubid
     WHERE NOT k.indisprimary
       AND (fed.srrelid = c.oid OR (c.relispartition AND fed.srrelid IN (SELECT relid FROM pg_partition_ancestors(c.oid))))),
    (SELECT 'the publication ' || quote_ident(min(o.pubname)) || ' leaves out some of its columns'
     FROM pg_publication o
     LEFT JOIN pg_publication_rel listed ON listed.prpubid = o.oid AND (listed.prrelid = c.oid
       OR (c.relispartition AND listed.prrelid IN (SELECT relid FROM pg_partition_ancestors(c.oid))))
     WHERE o.pubname <> 'synchpoint' AND (o.pubupdate OR o.pubdelete)
       AND (to_jsonb(listed) ->> 'prattrs' IS NOT NULL
         OR (to_jsonb(o) ->> 'pubgencols' = 'n'
           AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 's' AND NOT attisdropped)
           AND (listed.oid IS NOT NULL OR EXISTS (SELECT FROM pg_publication_tables t
             WHERE t.pubname = o.pubname AND t.schemaname = n.nspname AND t.tablename = c.relname)))))),
  tree.attached,
  (SELECT to_json(coalesce(array_agg(a.attname), '{}')) FROM pg_attribute a
   WHERE a.attrelid = c.oid AND a.attgenerated <> '' AND NOT a.attisdropped AND server.version < 180000),
  server.version % 10000 < CASE server.version / 10000 WHEN 14 THEN 18 WHEN 15 THEN 13 WHEN 16 THEN 9
                                                       WHEN 17 THEN 5 ELSE 0 END
FROM tree
CROSS JOIN CAST(current_setting('server_version_num') AS int) AS server (version)
JOIN pg_class c ON c.oid = tree.oid AND c.relkind <> 'p'
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_publication_rel r ON r.prrelid = c.oid
  AND r.prpubid = (SELECT oid FROM pg_publication WHERE pubname = 'synchpoint')
LEFT JOIN pg_index k ON k.indrelid = c.oid AND k.indimmediate AND k.indisvalid
  AND CASE c.relreplident WHEN 'd' THEN k.indisprimary WHEN 'i' THEN k.indisreplident END
ORDER BY c.oid
