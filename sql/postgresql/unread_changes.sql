-- Whether the log after a slot's position holds no change to the tables. pgoutput describes a
-- table, in a message 'R' with its OID, before its first change. A long backlog is not read out.
-- Of a table that is partitioned, or not published, the log does not tell all under its OID.
WITH tables (oid) AS (SELECT CAST(unnest(CAST(? AS regclass[])) AS oid))
SELECT count(*) < 100000
  AND NOT coalesce(bool_or(get_byte(data, 0) = ascii('R')
                           AND substring(data FROM 2 FOR 4) IN (SELECT oidsend(oid) FROM tables)), false)
  AND NOT EXISTS (SELECT oid FROM tables EXCEPT
                  SELECT prrelid FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
                  JOIN pg_class c ON c.oid = prrelid
                  WHERE pubname = 'synchpoint' AND relkind = 'r')
FROM pg_logical_slot_peek_binary_changes(CAST(? AS name), NULL, 100000,
                                         'proto_version', '1', 'publication_names', 'synchpoint')
