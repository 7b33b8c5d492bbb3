-- What a table has that is never carried over.
SELECT kind, '', name
FROM (SELECT 'trigger', tgname, tgrelid FROM pg_trigger WHERE NOT tgisinternal
      UNION ALL SELECT 'policy', polname, polrelid FROM pg_policy
      UNION ALL SELECT 'rule', rulename, ev_class FROM pg_rewrite
      UNION ALL SELECT 'exclusion constraint', conname, conrelid FROM pg_constraint WHERE contype = 'x'
      UNION ALL SELECT 'partitioning of', relname, oid FROM pg_class WHERE relkind = 'p'
     ) AS object (kind, name, owner)
WHERE owner = CAST(? AS oid)
ORDER BY 1, 3
