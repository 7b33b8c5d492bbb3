-- Whether a view reads the clock or calls a volatile function, by its stored parse tree.
SELECT strpos(tree, 'SQLVALUEFUNCTION') > 0 OR EXISTS (
  SELECT FROM regexp_matches(tree, ':funcid ([0-9]+)', 'g') AS called (id)
  JOIN pg_proc p ON p.oid = CAST(called.id[1] AS oid)
  WHERE p.provolatile = 'v' OR (p.provolatile = 's' AND p.pronargs = 0))
FROM (SELECT CAST(ev_action AS text) FROM pg_rewrite WHERE ev_class = CAST(? AS oid)) AS rule (tree)
