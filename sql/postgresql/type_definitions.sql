-- Follows used_types.sql. The statement that creates each type that some of the columns need.
-- A domain's checks come along, unless they are not valid or call the user's own functions.
SELECT n.nspname, t.typname,
  coalesce(
    (SELECT format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %I', e.extname, n.nspname)
     FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
     WHERE d.classid = t.tableoid AND d.objid = t.oid AND d.deptype = 'e'),
    CASE t.typtype
      WHEN 'e' THEN format('CREATE TYPE %I.%I AS ENUM (%s)', n.nspname, t.typname,
        (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
         FROM pg_enum WHERE enumtypid = t.oid))
      WHEN 'd' THEN format('CREATE DOMAIN %I.%I AS %s%s', n.nspname, t.typname,
        format_type(t.typbasetype, t.typtypmod),
        (SELECT string_agg(' ' || pg_get_constraintdef(c.oid), '' ORDER BY c.oid) FROM pg_constraint c
         WHERE c.contypid = t.oid AND c.contype = 'c' AND c.convalidated AND NOT EXISTS (
           SELECT FROM pg_depend d WHERE d.classid = c.tableoid AND d.objid = c.oid AND d.deptype = 'n')))
      WHEN 'c' THEN format('CREATE TYPE %I.%I AS (%s)', n.nspname, t.typname,
        (SELECT string_agg(format('%I %s%s', attname, format_type(atttypid, atttypmod),
           CASE WHEN attcollation NOT IN (0, 100) AND attcollation < 16384
                THEN ' COLLATE ' || CAST(CAST(attcollation AS regcollation) AS text) END), ', ' ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped))
      WHEN 'r' THEN
        (SELECT format('CREATE TYPE %I.%I AS RANGE (subtype = %s, multirange_type_name = %s)',
                       n.nspname, t.typname, format_type(rngsubtype, NULL), format_type(rngmultitypid, NULL))
         FROM pg_range WHERE rngtypid = t.oid)
    END),
  (SELECT to_json(coalesce(array_agg(enumlabel ORDER BY enumsortorder), '{}'))
   FROM pg_enum WHERE enumtypid = t.oid)
FROM (SELECT type_id, max(depth) AS depth FROM used WHERE attnum = ANY (CAST(? AS int[]))
      GROUP BY type_id) AS needed
JOIN pg_type t ON t.oid = needed.type_id
JOIN pg_namespace n ON n.oid = t.typnamespace
WHERE t.typtype <> 'm' AND NOT (t.typtype = 'b' AND t.typcategory = 'A')
ORDER BY needed.depth DESC, t.oid
