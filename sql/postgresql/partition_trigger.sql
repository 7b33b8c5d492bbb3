-- The body of the event trigger that publishes an empty partition of a registered table, in the
-- transaction that creates or attaches it. Whatever it leaves undone, Capture finds later.
DECLARE
  leaf record;
  entry oid;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_event_trigger_ddl_commands() d JOIN pg_class c ON c.oid = d.objid
                 WHERE d.classid = c.tableoid
                   AND (c.relkind = 'p' OR (c.relispartition AND d.command_tag = 'CREATE TABLE'))) THEN
    RETURN;
  END IF;
  FOR leaf IN
    SELECT DISTINCT ON (c.oid) CAST(c.oid AS regclass) AS name, root.oid AS root, c.relfilenode,
      c.relreplident = 'd' AND (g.before_img_prefix IS NOT NULL OR g.chgonly = 'Y' OR g.row_detail IN ('D', 'B')
        OR NOT EXISTS (SELECT FROM pg_index WHERE indrelid = root.oid AND indisprimary AND indimmediate)
        OR EXISTS (SELECT FROM pg_attribute a JOIN asn.ibmsnap_regcols k ON k.column_name = a.attname
                   WHERE a.attrelid = c.oid AND a.attlen = -1 AND c.reltoastrelid <> 0
                     AND (g.row_detail = 'V' OR g.chg_upd_to_del_ins = 'Y')
                     AND k.registration_id = g.registration_id AND k.cd_column IS NOT NULL
                     AND k.last_synchpoint IS NULL)) AS needs_full,
      -- Under these, REPLICA IDENTITY FULL might make updates fail.
      EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v')
        OR EXISTS (SELECT FROM pg_publication o WHERE o.pubname <> 'synchpoint' AND (
          (to_jsonb(o) ->> 'pubgencols' = 'n'
           AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 's'))
          OR EXISTS (SELECT FROM pg_publication_rel r WHERE r.prpubid = o.oid
                     AND to_jsonb(r) ->> 'prattrs' IS NOT NULL
                     AND r.prrelid IN (SELECT relid FROM pg_partition_ancestors(c.oid))))) AS is_delicate
    FROM pg_locks held
    JOIN pg_class c ON c.oid = held.relation
    CROSS JOIN pg_partition_ancestors(c.oid) AS above
    JOIN pg_class root ON root.oid = above.relid AND root.relkind = 'p'
    JOIN pg_namespace n ON n.oid = root.relnamespace
    JOIN asn.ibmsnap_register g ON g.source_owner = n.nspname AND g.source_table = root.relname
      AND g.source_structure = 1 AND g.state <> 'D'
    WHERE held.pid = pg_backend_pid() AND held.mode = 'AccessExclusiveLock'
      AND c.relispartition AND c.relkind = 'r' AND c.relpersistence = 'p' AND c.relreplident IN ('d', 'f')
      AND NOT EXISTS (SELECT FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
                      WHERE r.prrelid = c.oid AND p.pubname = 'synchpoint')
  LOOP
    CONTINUE WHEN leaf.is_delicate OR pg_relation_size(leaf.name) > 0;
    IF leaf.needs_full THEN
      EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY FULL', leaf.name);
    END IF;
    EXECUTE format('ALTER PUBLICATION synchpoint ADD TABLE ONLY %s', leaf.name);
    SELECT r.oid INTO entry FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
    WHERE r.prrelid = leaf.name AND p.pubname = 'synchpoint';
    INSERT INTO asn.ibmsnap_partitions
    VALUES (entry, leaf.root, leaf.name, leaf.relfilenode, CASE WHEN leaf.needs_full THEN 'DEFAULT' END);
  END LOOP;
EXCEPTION WHEN OTHERS THEN
  -- The application comes first.
  RAISE LOG 'Synchpoint leaves a new partition to Capture: %', SQLERRM;
END
