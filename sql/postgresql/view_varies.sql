-- By a view's stored parse tree: whether it reads the clock or calls a volatile function; whether it
-- may read tables or settings; and whether it uses a function, an operator, a type or a collation of the user's.
WITH rule (oid, tree) AS (SELECT oid, CAST(ev_action AS text) FROM pg_rewrite WHERE ev_class = CAST(? AS oid)),
called AS (
  SELECT p.* FROM rule, regexp_matches(tree, ':funcid ([0-9]+)', 'g') AS found (id)
  JOIN pg_proc p ON p.oid = CAST(found.id[1] AS oid)
)
SELECT
  strpos(tree, 'SQLVALUEFUNCTION') > 0 OR EXISTS (
    SELECT FROM called WHERE provolatile = 'v' OR (provolatile = 's' AND (pronargs = 0 OR proname = 'age'))),
  strpos(tree, 'SUBLINK') > 0 OR EXISTS (
    SELECT FROM called WHERE provolatile = 's' AND (called.oid >= 16384 OR proname = 'current_setting')),
  EXISTS (SELECT FROM pg_depend WHERE classid = CAST('pg_rewrite' AS regclass) AND objid = rule.oid
                                  AND refobjid >= 16384 AND refclassid <> CAST('pg_class' AS regclass))
FROM rule
