-- A row for each column of each unique index that covers all rows by plain columns.
SELECT (SELECT relname FROM pg_class WHERE oid = i.indexrelid), i.indisprimary, NOT i.indimmediate, a.attname
FROM pg_index i
CROSS JOIN LATERAL unnest(CAST(i.indkey AS int2[])) WITH ORDINALITY AS part (attnum, place)
JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = part.attnum
WHERE i.indrelid = CAST(? AS oid) AND i.indisunique AND i.indisvalid
  AND i.indpred IS NULL AND i.indexprs IS NULL AND part.place <= i.indnkeyatts
ORDER BY i.indisprimary DESC, i.indisreplident DESC, i.indimmediate DESC, i.indexrelid, part.place
