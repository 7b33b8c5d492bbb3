-- Follows a WITH query `needed (type_id, depth)`. For each of those types: the statement that creates
-- it, but for a domain's checks and an enum's labels, which follow as lists. Checks that are not valid
-- or that call the user's own functions are left out.
SELECT n.nspname, t.typname,
  coalesce(
    (SELECT format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %I', e.extname, n.nspname)
     FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
     WHERE d.classid = t.tableoid AND d.objid = t.oid AND d.deptype = 'e'),
    CASE t.typtype
      WHEN 'e' THEN format('CREATE TYPE %I.%I AS ENUM', n.nspname, t.typname)
      WHEN 'd' THEN format('CREATE DOMAIN %I.%I AS %s', n.nspname, t.typname,
        format_type(t.typbasetype, t.typtypmod))
      WHEN 'c' THEN format('CREATE TYPE %I.%I AS (%s)', n.nspname, t.typname,
        (SELECT string_agg(format('%I %s%s', attname, format_type(atttypid, atttypmod),
           CASE WHEN attcollation NOT IN (0, 100)
                THEN ' COLLATE ' || CAST(CAST(attcollation AS regcollation) AS text) END), ', ' ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped))
      WHEN 'r' THEN
        (SELECT format('CREATE TYPE %I.%I AS RANGE (subtype = %s, multirange_type_name = %s)',
                       n.nspname, t.typname, format_type(rngsubtype, NULL), format_type(rngmultitypid, NULL))
         FROM pg_range WHERE rngtypid = t.oid)
    END),
  (SELECT to_json(coalesce(array_agg(pg_get_constraintdef(c.oid) ORDER BY c.oid), '{}')) FROM pg_constraint c
   WHERE c.contypid = t.oid AND c.contype = 'c' AND c.convalidated AND NOT EXISTS (
     SELECT FROM pg_depend d WHERE d.classid = c.tableoid AND d.objid = c.oid AND d.deptype = 'n')),
  (SELECT to_json(coalesce(array_agg(enumlabel ORDER BY enumsortorder), '{}'))
   FROM pg_enum WHERE enumtypid = t.oid)
FROM needed
JOIN pg_type t ON t.oid = needed.type_id
JOIN pg_namespace n ON n.oid = t.typnamespace
WHERE t.typtype <> 'm' AND NOT (t.typtype = 'b' AND t.typcategory = 'A')
ORDER BY needed.depth DESC, t.oid
