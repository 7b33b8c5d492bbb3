-- The statements that bring a source from layout level 1 to 2, beyond the columns that all engines add.
SELECT format('ALTER TABLE IF EXISTS %I.%I ADD COLUMN IF NOT EXISTS ibmsnap_unchanged smallint[]', cd_owner, cd_table)
FROM asn.ibmsnap_register WHERE source_structure = 1 AND global_record = 'N'
UNION ALL
SELECT format('UPDATE asn.ibmsnap_register SET no_deleted_synchpoint = cd_new_synchpoint WHERE registration_id = %s', registration_id)
FROM asn.ibmsnap_register JOIN pg_class c ON CAST(c.oid AS text) = CAST(nullif(fingerprint, '') AS jsonb) ->> 'table'
WHERE relkind = 'r' AND relreplident <> 'f'
