-- Whether a table that Apply created depends on an object, which is given by its catalogue and OID.
WITH RECURSIVE users (catalogue, oid) AS (
  SELECT CAST(CAST(? AS regclass) AS oid), CAST(? AS oid)
  UNION
  SELECT next.* FROM users, LATERAL (
    SELECT classid, objid FROM pg_depend WHERE refclassid = users.catalogue AND refobjid = users.oid
    UNION ALL
    -- A composite type's fields belong to a relation.
    SELECT CAST(CAST('pg_type' AS regclass) AS oid), reltype FROM pg_class c
    WHERE c.tableoid = users.catalogue AND c.oid = users.oid AND relkind = 'c'
  ) AS next
)
SELECT true FROM users
JOIN pg_class c ON c.tableoid = users.catalogue AND c.oid = users.oid
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN asn.ibmsnap_subs_membr ON target_owner = n.nspname AND target_table = c.relname
WHERE created_target = 'Y'
LIMIT 1
