-- The statements that bring a source from layout level 1 to 2, beyond the columns that all engines add.
SELECT 'ALTER TABLE ibmsnap_unit ADD first_commitseq BIGINT'
UNION ALL
SELECT 'ALTER TABLE ibmsnap_tally ADD filled_column INTEGER' FROM sqlite_schema WHERE name = 'ibmsnap_tally'
UNION ALL
-- ibmsnap_moment keeps the times of the changes that a replica has yet to upload, and empties with them.
SELECT 'DROP TRIGGER IF EXISTS ibmsnap_note_moment'
UNION ALL
SELECT column1 FROM (VALUES ('DROP TRIGGER IF EXISTS ibmsnap_prune_moments'), ('DROP TABLE IF EXISTS ibmsnap_moment'))
WHERE NOT EXISTS (SELECT 1 FROM ibmsnap_moment)
