-- The statements that give a new table or view of changes, the first parameter, just the readers of
-- the packs, which are the second.
WITH given (added, packs) AS (SELECT CAST(? AS regclass), CAST(? AS regclass)),
reader AS (
  SELECT c.oid, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END AS name
  FROM given JOIN pg_class c ON c.oid IN (added, packs), aclexplode(relacl)
  WHERE privilege_type = 'SELECT' AND grantee <> relowner
)
SELECT format('REVOKE SELECT ON %s FROM %s', added, name), 1 FROM given JOIN reader ON oid = added
UNION ALL
SELECT format('GRANT SELECT ON %s TO %s', added, name), 2 FROM given JOIN reader ON oid = packs AND oid <> added
ORDER BY 2
