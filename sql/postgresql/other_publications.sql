-- The publications that take in the tables which we create. For each: whether a subscriber may be reading it, and
-- the statements that make it again for the other tables alone. Before 15 a publication cannot name a schema.
SELECT quote_ident(p.pubname),
  EXISTS (SELECT FROM pg_replication_slots
          WHERE database = current_database() AND plugin = 'pgoutput' AND slot_name !~ '^synchpoint_'),
  format('BEGIN; DROP PUBLICATION %1$I; CREATE PUBLICATION %1$I%2$s WITH (publish = %3$L, publish_via_partition_root = %4$L); COMMIT;',
    p.pubname,
    (SELECT CASE WHEN CAST(current_setting('server_version_num') AS int) >= 150000
              THEN ' FOR TABLES IN SCHEMA ' || string_agg(DISTINCT quote_ident(schemaname), ', ')
              ELSE ' FOR TABLE ' || string_agg(format('%I.%I', schemaname, tablename), ', ') END
     FROM pg_publication_tables t WHERE t.pubname = p.pubname AND schemaname <> 'asn'),
    concat_ws(', ', CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
              CASE WHEN pubdelete THEN 'delete' END, CASE WHEN pubtruncate THEN 'truncate' END),
    CAST(pubviaroot AS text))
FROM pg_publication p
WHERE p.puballtables
ORDER BY 1
