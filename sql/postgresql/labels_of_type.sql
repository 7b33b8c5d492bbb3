-- The labels of the enum that a type is, or has beneath its domains and as its elements; and
-- whether it is an array of them. No row for any other type.
WITH RECURSIVE beneath (type_id, is_array) AS (
  SELECT CAST(to_regtype(?) AS oid), false
  UNION ALL
  SELECT CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END, is_array OR typtype <> 'd'
  FROM beneath JOIN pg_type ON oid = type_id
  WHERE typtype = 'd' OR (typelem <> 0 AND NOT is_array))
SELECT quote_literal(array_agg(enumlabel)), is_array
FROM beneath JOIN pg_enum ON enumtypid = type_id
GROUP BY is_array
