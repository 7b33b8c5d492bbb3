-- The enabled triggers and rules that writes to a table, or to its partitions, meet.
WITH RECURSIVE tree (oid) AS (
  SELECT CAST(? AS oid)
  UNION ALL
  SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid JOIN pg_class c ON c.oid = inhrelid AND c.relispartition
)
-- The bits of tgtype are 4 for INSERT, 8 for DELETE and 16 for UPDATE.
SELECT tgname, tgenabled, tgtype & 4 <> 0,
  (SELECT concat_ws(' ', substring(pg_get_triggerdef(t.oid) FROM ' FOR EACH \w+ (.*)EXECUTE '),
                    encode(tgargs, 'escape'), CASE WHEN l.lanname NOT IN ('c', 'internal') THEN prosrc END)
   FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE p.oid = tgfoid)
FROM tree JOIN pg_trigger t ON tgrelid = tree.oid
WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 28 <> 0
UNION
SELECT rulename, ev_enabled, ev_type = '3', substring(pg_get_ruledef(r.oid) FROM ' DO (.*)')
FROM tree JOIN pg_rewrite r ON ev_class = tree.oid
WHERE ev_enabled <> 'D' AND ev_type <> '1'
ORDER BY 1
