-- A row for each key column of each valid index. The definition is given only if it says more than
-- the columns and their directions.
SELECT c.relname, i.indisunique,
  CASE WHEN k.condeferred THEN 'DEFERRABLE INITIALLY DEFERRED' WHEN k.condeferrable THEN 'DEFERRABLE' END, i.indisprimary, k.oid IS NOT NULL,
  nullif(substr(whole, strpos(whole, ' USING ' || quote_ident(am.amname) || ' (') + 1),
         'USING btree (' || string_agg(quote_ident(a.attname) || CASE WHEN descending THEN ' DESC' ELSE '' END, ', ')
           OVER (PARTITION BY c.oid ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) || ')'),
  CASE WHEN i.indpred IS NOT NULL THEN 'it is partial, by a predicate in the source''s own SQL'
       WHEN i.indexprs IS NOT NULL THEN 'it is on an expression in the source''s own SQL'
       WHEN am.amname NOT IN ('btree', 'hash') THEN 'the target has no ' || am.amname || ' indexes' END,
  place = 1, a.attname, descending
FROM pg_index i
JOIN pg_class c ON c.oid = i.indexrelid
JOIN pg_am am ON am.oid = c.relam
LEFT JOIN pg_constraint k ON k.conindid = c.oid AND k.contype IN ('p', 'u')
CROSS JOIN LATERAL pg_get_indexdef(c.oid) AS whole
CROSS JOIN LATERAL unnest(CAST(i.indkey AS int2[])) WITH ORDINALITY AS part (attnum, place)
CROSS JOIN LATERAL (SELECT i.indoption[place - 1] & 1 = 1) AS direction (descending)
LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = part.attnum
WHERE i.indrelid = CAST(? AS oid) AND i.indisvalid AND NOT i.indisexclusion AND place <= i.indnkeyatts
ORDER BY c.oid, place
