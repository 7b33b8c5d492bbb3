-- The bounds of this statement's snapshot, and the transactions below its xmax that are running. Of those below
-- the second parameter, only the ones in the first can be.
SELECT low, high,
  (SELECT string_agg(CAST(id AS text), ',')
   FROM (SELECT unnest(CAST(? AS bigint[]))
         UNION ALL SELECT generate_series(greatest(low, CAST(? AS bigint)), high - 1)) AS candidate (id)
   WHERE pg_xact_status(CAST(CAST(id AS text) AS xid8)) = 'in progress')
FROM pg_current_snapshot() AS snapshot,
  CAST(CAST(pg_snapshot_xmin(snapshot) AS text) AS bigint) AS low,
  CAST(CAST(pg_snapshot_xmax(snapshot) AS text) AS bigint) AS high
