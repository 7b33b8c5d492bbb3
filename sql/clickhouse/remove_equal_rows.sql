-- For each removal, marks the oldest row that has its values as deleted. A removal whose version is
-- there already was made by an earlier attempt.
INSERT INTO {table} ({columns}, ibmsnap_id, ibmsnap_version, ibmsnap_deleted)
WITH ibmsnap_removals AS (
  SELECT sipHash128(formatRow('RowBinary', {columns})) AS ibmsnap_hash, ibmsnap_version AS ibmsnap_at
  FROM format(RowBinary, {structure}, unhex('{removals}')))
SELECT {columns}, ibmsnap_id, ibmsnap_at, 1
FROM (
  SELECT {columns}, ibmsnap_id, ibmsnap_hash,
    row_number() OVER (PARTITION BY ibmsnap_hash ORDER BY ibmsnap_version, ibmsnap_id) AS ibmsnap_nth
  FROM (
    SELECT {columns}, ibmsnap_id, ibmsnap_version, sipHash128(formatRow('RowBinary', {columns})) AS ibmsnap_hash
    FROM {table} FINAL
    WHERE ibmsnap_hash GLOBAL IN (SELECT ibmsnap_hash FROM ibmsnap_removals))) AS ibmsnap_held
JOIN (
  SELECT ibmsnap_hash, ibmsnap_at,
    row_number() OVER (PARTITION BY ibmsnap_hash ORDER BY ibmsnap_at) AS ibmsnap_nth
  FROM ibmsnap_removals
  WHERE ibmsnap_at NOT IN (SELECT ibmsnap_version FROM {table} WHERE ibmsnap_deleted = 1)
) AS ibmsnap_pending USING (ibmsnap_hash, ibmsnap_nth)
