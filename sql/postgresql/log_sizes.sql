-- Two columns of the view ibmsnap_capture_status.
(SELECT greatest(pg_current_wal_lsn() - CAST(r.log_position AS pg_lsn), 0)
 WHERE NOT pg_is_in_recovery()) AS unread_bytes,
(SELECT pg_current_wal_lsn() - s.restart_lsn FROM pg_replication_slots s JOIN pg_database d ON d.oid = s.datoid
 WHERE s.slot_name = 'synchpoint_' || d.oid AND d.datname = current_database()
   AND NOT pg_is_in_recovery()) AS held_bytes
