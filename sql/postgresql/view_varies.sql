-- By a view's stored parse tree: whether it reads the clock or calls a volatile function, and
-- whether it may read tables or settings.
WITH rule (tree) AS (SELECT CAST(ev_action AS text) FROM pg_rewrite WHERE ev_class = CAST(? AS oid)),
called AS (
  SELECT p.* FROM rule, regexp_matches(tree, ':funcid ([0-9]+)', 'g') AS found (id)
  JOIN pg_proc p ON p.oid = CAST(found.id[1] AS oid)
)
SELECT
  strpos(tree, 'SQLVALUEFUNCTION') > 0 OR EXISTS (
    SELECT FROM called WHERE provolatile = 'v' OR (provolatile = 's' AND (pronargs = 0 OR proname = 'age'))),
  strpos(tree, 'SUBLINK') > 0 OR EXISTS (
    SELECT FROM called WHERE provolatile = 's' AND (oid >= 16384 OR proname = 'current_setting'))
FROM rule
