-- Each enum that a type is or holds: its labels, and the way down to it. A step is `elements`,
-- `bounds`, or the number of a field.
WITH RECURSIVE beneath (type_id, steps) AS (
  SELECT CAST(to_regtype(?) AS oid), CAST('{}' AS text[])
  UNION ALL
  SELECT part.type_id, steps || part.step
  FROM beneath JOIN pg_type t ON t.oid = beneath.type_id
  CROSS JOIN LATERAL (
    VALUES (t.typbasetype, CAST('{}' AS text[])), (t.typelem, '{elements}')
    UNION ALL
    SELECT rngsubtype, '{bounds}' FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
    UNION ALL
    SELECT atttypid, ARRAY[CAST(row_number() OVER (ORDER BY attnum) AS text)]
    FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
  ) AS part (type_id, step)
  WHERE part.type_id >= 16384)
SELECT quote_literal(array_agg(enumlabel)), array_to_string(steps, ' ')
FROM beneath JOIN pg_enum ON enumtypid = type_id
GROUP BY steps
