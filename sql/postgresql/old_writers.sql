-- Whether a transaction from before the horizon holds a write lock on the table or a partition.
SELECT true
FROM pg_locks own
JOIN pg_locks held ON held.virtualtransaction = own.virtualtransaction
JOIN pg_snapshot_xip(pg_current_snapshot()) AS running (id) ON CAST(running.id AS xid) = own.transactionid
WHERE running.id < CAST(? AS xid8) AND own.granted AND own.mode = 'ExclusiveLock'
  AND held.database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND held.granted AND held.mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock')
  AND to_regclass(?) IN (SELECT held.relation UNION ALL SELECT relid FROM pg_partition_ancestors(held.relation))
LIMIT 1
