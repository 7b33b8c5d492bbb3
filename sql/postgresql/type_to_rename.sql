-- Whether the type of one name should get another, and what stands in its way. It should not if the
-- type that has that name already is defined alike.
WITH types AS (
  SELECT given.place, t.*, concat(typtype, '/', typbasetype, '/', typtypmod,
    (SELECT array_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
    (SELECT array_agg(pg_get_constraintdef(oid) ORDER BY oid) FROM pg_constraint WHERE contypid = t.oid),
    (SELECT array_agg(concat(attname, ' ', atttypid) ORDER BY attnum) FROM pg_attribute
     WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped),
    (SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)) AS definition
  FROM unnest(ARRAY[CAST(? AS text), CAST(? AS text)]) WITH ORDINALITY AS given (name, place)
  JOIN pg_type t ON t.oid = to_regtype(given.name)
)
SELECT n.nspname, own.typname, wanted[1], wanted[2], other.oid
FROM types own
JOIN pg_namespace n ON n.oid = own.typnamespace
LEFT JOIN types other ON other.place = 2
CROSS JOIN parse_ident(CAST(? AS text)) AS wanted
WHERE own.place = 1 AND own.definition IS DISTINCT FROM other.definition AND cardinality(wanted) = 2
  AND NOT EXISTS (
    SELECT FROM types t WHERE t.oid < 16384 OR (t.typelem <> 0 AND t.typtype = 'b') OR NOT pg_has_role(t.typowner, 'USAGE')
      OR EXISTS (SELECT FROM pg_class WHERE oid = t.typrelid AND relkind <> 'c')
      OR EXISTS (SELECT FROM pg_depend WHERE classid = CAST('pg_type' AS regclass) AND objid = t.oid
                 AND deptype = 'e'))
