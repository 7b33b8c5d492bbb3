-- Follows used_types.sql. A hash of what a target must copy of a table's types and collations, beyond
-- their names and what decides how their values read.
SELECT md5(concat(
  (SELECT string_agg(concat_ws(' ', t.oid,
     (SELECT array_agg(oid ORDER BY oid) FROM pg_constraint WHERE contypid = t.oid),
     (SELECT array_agg(concat_ws(' ', attname, atttypmod, attcollation) ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)), ',' ORDER BY t.oid)
   FROM pg_type t WHERE t.oid IN (SELECT type_id FROM used)),
  (SELECT array_agg(DISTINCT attcollation ORDER BY attcollation) FROM pg_attribute
   WHERE attrelid = CAST(? AS oid) AND attcollation >= 16384)))
