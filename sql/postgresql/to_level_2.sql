-- The statements that bring a source from layout level 1 to 2, beyond the columns that all engines add.
SELECT format('UPDATE asn.ibmsnap_register SET no_deleted_synchpoint = cd_new_synchpoint WHERE registration_id = %s', registration_id)
FROM asn.ibmsnap_register JOIN pg_class c ON CAST(c.oid AS text) = CAST(nullif(fingerprint, '') AS jsonb) ->> 'table'
WHERE relkind = 'r' AND relreplident <> 'f'
UNION ALL
SELECT 'ALTER TABLE asn.ibmsnap_signal ALTER signal_type SET DEFAULT ''ACTOR'''
FROM pg_class WHERE oid = to_regclass('asn.ibmsnap_signal') AND pg_has_role(relowner, 'USAGE')
UNION ALL
-- So that Capture reads the expressions of generated columns again, now with their names' schemas.
SELECT $$UPDATE asn.ibmsnap_register SET fingerprint = CAST(jsonb_set(CAST(fingerprint AS jsonb), '{digest}', '""') AS text)
  WHERE fingerprint <> '' AND registration_id IN (SELECT registration_id FROM asn.ibmsnap_regcols WHERE generation IS NOT NULL)$$
UNION ALL
SELECT 'UPDATE asn.ibmsnap_capparms SET commit_interval = 10 WHERE commit_interval = 50'
