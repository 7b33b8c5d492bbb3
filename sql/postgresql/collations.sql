-- The start of a query over the collations that this database can use, each with the options that
-- create its like. The database's own has no OID. Those that sort alike have the same options.
WITH listed (oid, provider, sorts, classifies, locale, rules, deterministic) AS (
  SELECT c.oid, CAST(collprovider AS text), CAST(collcollate AS text), CAST(collctype AS text),
    coalesce(more ->> 'colllocale', more ->> 'colliculocale', CAST(collcollate AS text)),
    more ->> 'collicurules', collisdeterministic
  FROM pg_collation c, to_jsonb(c) AS more
  WHERE collprovider <> 'd' AND collencoding IN (-1, pg_char_to_encoding(getdatabaseencoding()))
  UNION ALL
  SELECT NULL, coalesce(more ->> 'datlocprovider', 'c'), CAST(datcollate AS text), CAST(datctype AS text),
    coalesce(more ->> 'datlocale', more ->> 'daticulocale'), more ->> 'daticurules', true
  FROM pg_database d, to_jsonb(d) AS more WHERE datname = current_database()
),
collations (oid, name, options) AS (
  SELECT oid, CASE provider WHEN 'i' THEN locale || '-x-icu' ELSE libc.names[1] END,
    CASE provider
      WHEN 'i' THEN concat(format('provider = icu, locale = %L', locale), ', rules = ' || quote_literal(rules),
                           CASE WHEN NOT deterministic THEN ', deterministic = false' END)
      ELSE format('lc_collate = %L, lc_ctype = %L', libc.names[1], libc.names[2])
    END
  FROM listed, LATERAL (
    SELECT array_agg(CASE WHEN given IN ('C', 'POSIX') THEN 'C'
                          ELSE regexp_replace(given, '^([^.@]*)[^@]*', '\1.utf8') END ORDER BY place)
    FROM unnest(CASE provider WHEN 'b' THEN ARRAY[locale, locale] ELSE ARRAY[sorts, classifies] END)
      WITH ORDINALITY AS each_locale (given, place)
  ) AS libc (names)
)
