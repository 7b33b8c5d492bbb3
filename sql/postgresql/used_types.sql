-- The start of a query over the user-defined types that a table's columns need, at any depth.
WITH RECURSIVE used (type_id, depth, attnum) AS (
  SELECT atttypid, 0, attnum FROM pg_attribute
  WHERE attrelid = CAST(? AS oid) AND attnum > 0 AND atttypid >= 16384
  UNION
  SELECT inner_type.id, used.depth + 1, used.attnum
  FROM used JOIN pg_type t ON t.oid = used.type_id
  CROSS JOIN LATERAL (
    VALUES (t.typelem), (t.typbasetype)
    UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
    UNION ALL SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid
    UNION ALL SELECT rngtypid FROM pg_range WHERE rngmultitypid = t.oid
  ) AS inner_type (id)
  WHERE inner_type.id >= 16384
)
