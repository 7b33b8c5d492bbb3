-- The columns of a table, with the type that lies beneath any domains.
WITH RECURSIVE layer (attnum, type_id, typmod) AS (
  SELECT attnum, atttypid, atttypmod FROM pg_attribute
  WHERE attrelid = CAST(? AS oid) AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, typbasetype, greatest(typmod, typtypmod)
  FROM layer JOIN pg_type ON oid = type_id WHERE typtype = 'd'
)
SELECT a.attnum, a.attname, base.oid, layer.typmod, a.atttypid,
  -- The OID aliases and aclitem name objects that may be gone by the time a row is read.
  base.oid < 16384 AND element.typtype NOT IN ('c', 'd') AND element.typname !~ '^(reg|aclitem|pg_node_tree)',
  -- format_type leaves out a schema that is on the search path.
  CASE WHEN a.atttypid >= 16384 AND pg_type_is_visible(a.atttypid)
       THEN CAST(CAST(own.typnamespace AS regnamespace) AS text) || '.' ELSE '' END
    || format_type(a.atttypid, a.atttypmod),
  CAST(CAST(base.typnamespace AS regnamespace) AS text) || '.' || quote_ident(base.typname),
  CASE WHEN a.attcollation <> base.typcollation
       THEN CAST(CAST(co.collnamespace AS regnamespace) AS text) || '.' || quote_ident(co.collname) END,
  -- From 18 on, NOT NULL may be NOT VALID, and the column still hold NULLs.
  NOT a.attnotnull OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = a.attrelid AND contype = 'n'
                              AND conkey[1] = a.attnum AND NOT convalidated),
  a.atthasdef OR a.attidentity <> '' OR own.typdefault IS NOT NULL,
  CASE WHEN a.attgenerated <> '' THEN coalesce(
    -- A partition may have an expression of its own.
    (SELECT 'CASE ' || string_agg(format('WHEN %s THEN %s ', coalesce(pg_get_partition_constraintdef(relid), 'true'),
                                         pg_get_expr(ld.adbin, ld.adrelid)), '' ORDER BY relid)
       || 'ELSE ' || pg_get_expr(d.adbin, d.adrelid) || ' END'
     FROM pg_partition_tree(a.attrelid)
     JOIN pg_attribute la ON la.attrelid = relid AND la.attname = a.attname
     JOIN pg_attrdef ld ON ld.adrelid = relid AND ld.adnum = la.attnum
     WHERE isleaf AND pg_get_expr(ld.adbin, ld.adrelid) <> pg_get_expr(d.adbin, d.adrelid)),
    pg_get_expr(d.adbin, d.adrelid)) END,
  (SELECT CAST(CAST(s.seqrelid AS regclass) AS text) FROM pg_sequence s
   WHERE s.seqrelid IN (
     SELECT refobjid FROM pg_depend WHERE classid = CAST('pg_attrdef' AS regclass) AND objid = d.oid
     UNION ALL
     SELECT objid FROM pg_depend
     WHERE refclassid = CAST('pg_class' AS regclass) AND refobjid = a.attrelid
       AND refobjsubid = a.attnum AND deptype = 'i')
   LIMIT 1),
  coalesce(co.collisdeterministic, true) AND base.typname <> 'citext',
  -- Only a superuser can put an operator into an operator class.
  CASE WHEN base.oid >= 16384 THEN (
    SELECT format('OPERATOR(%s.=)', CAST(oprnamespace AS regnamespace))
    FROM pg_amop JOIN pg_operator o ON o.oid = amopopr
    WHERE oprname = '=' AND oprleft = base.oid AND oprright = base.oid AND NOT pg_operator_is_visible(o.oid) LIMIT 1) END
FROM layer
JOIN pg_type base ON base.oid = layer.type_id AND base.typtype <> 'd'
JOIN pg_type element ON element.oid = CASE WHEN base.typcategory = 'A' THEN base.typelem ELSE base.oid END
JOIN pg_attribute a ON a.attrelid = CAST(? AS oid) AND a.attnum = layer.attnum
JOIN pg_type own ON own.oid = a.atttypid
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
LEFT JOIN pg_collation co ON co.oid = a.attcollation
ORDER BY a.attnum
