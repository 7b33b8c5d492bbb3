-- When the first transaction was committed that a slot has for Capture after a position, and
-- whether the search reached the end of the log. A message 'B' begins a transaction, with its
-- position and time. Capture's own updates and deletes of signals do not count.
WITH messages AS (
  SELECT n, data, chr(get_byte(data, 0)) AS kind
  FROM pg_logical_slot_peek_binary_changes(CAST(? AS name), NULL, 1000, 'proto_version', '1',
                                           'publication_names', 'synchpoint') WITH ORDINALITY AS m (lsn, xid, data, n)
),
first_change AS (
  SELECT min(n) AS n FROM messages
  WHERE n > (SELECT min(n) FROM messages
             WHERE kind = 'B' AND substring(data FROM 2 FOR 8) >= int8send(CAST(? AS bigint)))
    AND (kind IN ('I', 'T') OR (kind IN ('U', 'D')
         AND substring(data FROM 2 FOR 4) IS DISTINCT FROM oidsend(CAST(to_regclass('asn.ibmsnap_signal') AS oid))))
)
SELECT
  (SELECT CAST(CAST('x' || encode(substring(data FROM 10 FOR 8), 'hex') AS bit(64)) AS bigint)
   FROM messages WHERE kind = 'B' AND n < (SELECT n FROM first_change) ORDER BY n DESC LIMIT 1),
  (SELECT count(*) < 1000 FROM messages)
