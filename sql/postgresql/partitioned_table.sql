-- For a partitioned table, how the log can come to carry a partition that does not exist yet.
SELECT n.nspname, c.relname,
  (SELECT oid FROM pg_publication_rel WHERE prrelid = c.oid AND prpubid = p.oid),
  -- A new partition inherits the primary key, and with it a replica identity.
  EXISTS (SELECT FROM pg_index k WHERE indrelid = c.oid AND indisprimary AND indimmediate AND indisvalid
          AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> ''
                          AND attnum = ANY (CAST(k.indkey AS int2[])))),
  pg_has_role(c.relowner, 'USAGE') AND coalesce(pg_has_role(p.pubowner, 'USAGE'), true) AND NOT pg_is_in_recovery(),
  -- The trigger runs as a superuser, so nobody else may be able to replace what it reads.
  (SELECT bool_and(rolsuper) FROM pg_roles WHERE rolname = current_user
     OR oid IN (SELECT nspowner FROM pg_namespace WHERE nspname = 'asn')
     OR oid IN (SELECT relowner FROM pg_class WHERE oid = to_regclass('asn.ibmsnap_register'))),
  EXISTS (SELECT FROM pg_event_trigger WHERE evtname = 'synchpoint_partitions')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_publication p ON p.pubname = 'synchpoint'
WHERE c.oid = CAST(? AS oid) AND c.relkind = 'p'
