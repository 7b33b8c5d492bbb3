-- The server decodes a transaction that outgrows the first at a third of the speed, since it
-- writes and reads each change by a system call of its own. The second holds a bite of a backlog,
-- which would else go through a temporary file. A value that the DBA has set stands.
SELECT set_config(name, wanted, false) FROM pg_catalog.pg_settings
JOIN (VALUES ('logical_decoding_work_mem', '256MB'), ('work_mem', '64MB')) AS settings (name, wanted) USING (name)
WHERE source = 'default'
