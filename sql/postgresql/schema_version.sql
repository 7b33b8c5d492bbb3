-- A catalogue row gets a new xmin whenever it is changed.
SELECT count(*) || ' ' || coalesce(sum(CAST(CAST(xmin AS text) AS bigint)), 0) FROM (
  SELECT xmin FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't'
  UNION ALL SELECT a.xmin FROM pg_attribute a JOIN pg_class c ON c.oid = attrelid WHERE attrelid >= 16384 AND attnum > 0 AND relpersistence <> 't'
  UNION ALL SELECT xmin FROM pg_attrdef UNION ALL SELECT xmin FROM pg_enum UNION ALL SELECT xmin FROM pg_policy
  UNION ALL SELECT xmin FROM pg_trigger UNION ALL SELECT xmin FROM pg_sequence
  UNION ALL SELECT xmin FROM pg_index WHERE indexrelid >= 16384 AND indisvalid
  UNION ALL SELECT xmin FROM pg_constraint WHERE oid >= 16384
  UNION ALL SELECT xmin FROM pg_proc WHERE oid >= 16384
  UNION ALL SELECT xmin FROM pg_rewrite WHERE oid >= 16384
  UNION ALL SELECT xmin FROM pg_description WHERE objoid >= 16384
) AS catalogue
