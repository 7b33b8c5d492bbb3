-- The slot lets go of the log while the registered tables are idle, and Capture's own writes feed
-- no endless loop.
-- @slow
-- @only one-cycle
-- @server autovacuum=off
-- @register sleepy
-- @ignore all chatter
CREATE TABLE sleepy (id int PRIMARY KEY);
-- @change
-- @daemon
-- @when elsewhere @on other-database
CREATE TABLE chatter AS SELECT repeat('j',500) AS pad FROM generate_series(1,2000);
SELECT set_config('test.switch', pg_switch_wal()::text, false);
CHECKPOINT;
-- @await
SELECT confirmed_flush_lsn >= current_setting('test.switch')::pg_lsn FROM pg_replication_slots;
-- = t
-- The server moves restart_lsn only at the records that it writes with a checkpoint, or every 15 s.
-- @await
CHECKPOINT; SELECT restart_lsn >= current_setting('test.switch')::pg_lsn FROM pg_replication_slots;
-- = t
-- @quiet
-- @check
