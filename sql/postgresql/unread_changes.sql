-- Whether the log after a slot's position holds no change to the tables. pgoutput describes a
-- table, in a message 'R' with its OID, before its first change. A long backlog is not read out.
WITH leaves (oid) AS (
  SELECT coalesce(relid, root) FROM unnest(CAST(? AS regclass[])) AS given (root)
  LEFT JOIN LATERAL pg_partition_tree(root) ON true
)
SELECT count(*) < 100000 AND NOT coalesce(bool_or(
  get_byte(data, 0) = ascii('R') AND substring(data FROM 2 FOR 4) IN (SELECT oidsend(oid) FROM leaves)), false)
FROM pg_logical_slot_peek_binary_changes(CAST(? AS name), NULL, 100000,
                                         'proto_version', '1', 'publication_names', 'synchpoint')
