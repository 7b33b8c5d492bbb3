-- For each slot in synchronized_standby_slots: whether a standby is reading it, how far that has the log on
-- disk, and how far the server itself has.
SELECT name, s.active, coalesce(s.restart_lsn, '0/0'), pg_current_wal_flush_lsn()
FROM string_to_table(translate(current_setting('synchronized_standby_slots', true), ' "', ''), ',') AS name
LEFT JOIN pg_replication_slots s ON s.slot_name = lower(name)
WHERE NOT pg_is_in_recovery()
