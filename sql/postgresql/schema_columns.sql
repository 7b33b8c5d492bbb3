-- Each column's default, whether that or an identity numbers it, whether other columns draw on the
-- same sequence, the enum or domain that is its type, that enum's labels, and whether a trigger of
-- ours stamps it.
SELECT a.attname, pg_get_expr(d.adbin, d.adrelid),
  a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) ~ '^nextval\(''[^'']*''::regclass\)$',
  EXISTS (SELECT FROM pg_depend own
          JOIN pg_sequence s ON s.seqrelid = own.refobjid
          JOIN pg_depend other ON other.refobjid = s.seqrelid AND other.classid = own.classid
          JOIN pg_attrdef o ON o.oid = other.objid AND o.oid <> d.oid
          JOIN pg_class c ON c.oid = o.adrelid AND NOT c.relispartition
          WHERE own.classid = d.tableoid AND own.objid = d.oid),
  CASE t.typtype WHEN 'e' THEN 'enum ' WHEN 'd' THEN 'domain ' END || format_type(t.oid, NULL),
  (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
  EXISTS (SELECT FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = a.attrelid
          AND prosrc LIKE '%ON UPDATE CURRENT_TIMESTAMP%' AND strpos(prosrc, 'NEW."' || replace(a.attname, '"', '""') || '" :=') > 0)
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
WHERE a.attrelid = CAST(? AS oid) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
