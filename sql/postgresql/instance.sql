-- A copy of a cluster has all of its identifiers, so only the time of its start tells it apart.
SELECT oid || ' ' || extract(epoch FROM pg_postmaster_start_time())
FROM pg_database WHERE datname = current_database()
