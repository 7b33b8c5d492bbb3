-- The columns that a table's log would carry under a replica identity, spelt as ALTER TABLE takes it.
SELECT a.attname
FROM pg_index k
JOIN pg_class i ON i.oid = k.indexrelid
JOIN pg_attribute a ON a.attrelid = k.indrelid AND a.attnum = ANY ((CAST(k.indkey AS int2[]))[0:k.indnkeyatts - 1])
WHERE k.indrelid = CAST(? AS oid) AND k.indimmediate AND k.indisvalid
  AND CAST(? AS text) IN (CASE WHEN k.indisprimary THEN 'DEFAULT' END, 'USING INDEX ' || quote_ident(i.relname))
