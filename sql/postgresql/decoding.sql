-- The server decodes a transaction that outgrows this memory at a third of the speed, since it
-- writes and reads each change by a system call of its own. A value that the DBA has set stands.
SELECT set_config(name, '256MB', false) FROM pg_catalog.pg_settings
WHERE name = 'logical_decoding_work_mem' AND source = 'default'
