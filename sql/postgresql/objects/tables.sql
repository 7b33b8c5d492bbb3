-- Tables as Apply needs them for their rows: with their columns, partitions and key. A NOT NULL that is also inherited can get a
-- name of its own only here. That is in a comment, which version 18 and later are given as code.
SELECT 'table' AS kind, spelt AS name, relname AS bare_name, home, 'holds rows' AS role, true AS is_planned,
  concat(format(creating, ''), '; ' || typing) AS text,
  array_remove(ARRAY[format(creating, (
    SELECT '/*18 ' || CASE WHEN columns IS NULL THEN '' ELSE ', ' END || string_agg(format('CONSTRAINT %I %s', conname, pg_get_constraintdef(k.oid)), ', ') || ' 18*/'
    FROM pg_constraint k WHERE conrelid = tab.oid AND contype = 'n' AND conislocal AND coninhcount > 0 AND convalidated)), typing], NULL) AS "create"
FROM tab LEFT JOIN (
  SELECT attrelid, string_agg(declared || CASE WHEN attgenerated = '' THEN '' ELSE
    format(' GENERATED ALWAYS AS (%s) %s', expression, CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) END, ', ' ORDER BY attnum) AS columns
  FROM col WHERE attislocal AND relkind IN ('r', 'p') GROUP BY attrelid) AS c ON attrelid = tab.oid,
  concat(replace(format('CREATE TABLE %s (%s', spelt, columns), '%', '%%'), '%s)', replace(concat(
    (SELECT ' INHERITS (' || string_agg(CAST(CAST(inhparent AS regclass) AS text), ', ' ORDER BY inhseqno) || ')' FROM pg_inherits WHERE inhrelid = tab.oid),
    ' PARTITION BY ' || pg_get_partkeydef(tab.oid)), '%', '%%')) AS creating,
  LATERAL (SELECT 'ALTER TABLE ' || spelt || ' OF ' || format_type(nullif(reloftype, 0), NULL)) AS t (typing)
WHERE NOT relispartition ORDER BY depth, tab.oid;

-- Rows that have come sooner than their partition lie in the default one, and are moved.
SELECT 'partition' AS kind, tab.spelt AS name, tab.relname AS bare_name, home, 'holds rows' AS role,
  head || ' ' || bounds AS text, 'DROP TABLE ' || tab.spelt AS "drop",
  CASE WHEN partdefid IN (0, tab.oid) OR condition IS NULL THEN plain ELSE 'DO ' || quote_literal(format(
    'BEGIN %2$s; EXCEPTION WHEN check_violation THEN CREATE TEMPORARY TABLE ibmsnap_moved AS SELECT %3$s FROM %1$s WHERE %4$s; '
    'DELETE FROM %1$s WHERE %4$s; %2$s; INSERT INTO %1$s (%3$s) OVERRIDING SYSTEM VALUE TABLE pg_temp.ibmsnap_moved; '
    'DROP TABLE pg_temp.ibmsnap_moved; END', CAST(inhparent AS regclass), plain,
    (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
     WHERE attrelid = inhparent AND attnum > 0 AND NOT attisdropped AND attgenerated = ''), condition)) END AS "create"
FROM tab JOIN pg_inherits ON inhrelid = tab.oid JOIN pg_partitioned_table ON partrelid = inhparent,
  pg_get_partition_constraintdef(tab.oid) AS condition,
  format('CREATE TABLE %s PARTITION OF %s', spelt, CAST(inhparent AS regclass)) AS head,
  concat(pg_get_expr(relpartbound, tab.oid), ' PARTITION BY ' || pg_get_partkeydef(tab.oid)) AS bounds,
  concat(head, (SELECT '/*18  (' || string_agg(format('CONSTRAINT %I %s', conname, pg_get_constraintdef(k.oid)), ', ') || ') 18*/' FROM pg_constraint k
                WHERE conrelid = tab.oid AND contype = 'n' AND coninhcount > 0 AND convalidated
                  AND conname NOT IN (SELECT conname FROM pg_constraint WHERE conrelid = inhparent)), ' ', bounds) AS plain
ORDER BY depth, partdefid = tab.oid, tab.oid;
