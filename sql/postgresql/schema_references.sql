-- A row for each column of each of a table's foreign keys. Version 14 has no confdelsetcols.
SELECT k.conname, n.nspname, p.relname, k.confdeltype, k.confupdtype,
  CASE WHEN k.condeferred THEN 'DEFERRABLE INITIALLY DEFERRED' WHEN k.condeferrable THEN 'DEFERRABLE' END,
  k.confmatchtype = 'f' AND cardinality(k.conkey) > 1,
  CASE WHEN to_jsonb(k) ->> 'confdelsetcols' IS NOT NULL THEN 'its action sets only some of its columns'
       WHEN to_jsonb(k) ->> 'conenforced' = 'false' THEN 'it is NOT ENFORCED at the source'
       WHEN to_jsonb(k) ->> 'conperiod' = 'true' THEN 'it refers to a period' END,
  place = 1, own.attname, other.attname
FROM pg_constraint k
JOIN pg_class p ON p.oid = k.confrelid
JOIN pg_namespace n ON n.oid = p.relnamespace
CROSS JOIN LATERAL unnest(k.conkey, k.confkey) WITH ORDINALITY AS part (child, parent, place)
JOIN pg_attribute own ON own.attrelid = k.conrelid AND own.attnum = part.child
JOIN pg_attribute other ON other.attrelid = k.confrelid AND other.attnum = part.parent
WHERE k.conrelid = CAST(? AS oid) AND k.contype = 'f' AND k.conparentid = 0
ORDER BY k.oid, place
