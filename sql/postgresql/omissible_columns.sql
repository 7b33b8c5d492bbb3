-- The columns whose values TOAST may store out of line. It never does so with one of 24 bytes or less.
SELECT attnum FROM pg_attribute
WHERE attrelid = CAST(? AS oid) AND attnum > 0 AND attlen = -1 AND NOT attisdropped
  AND NOT (atttypid IN (CAST('varchar' AS regtype), CAST('bpchar' AS regtype)) AND atttypmod - 4 BETWEEN 1 AND 5)
  AND NOT (atttypid = CAST('numeric' AS regtype) AND (atttypmod - 4) >> 16 BETWEEN 1 AND 24)
