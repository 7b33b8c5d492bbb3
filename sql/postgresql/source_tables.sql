-- What PostgreSQL adds to capture_tables.sql.

CREATE INDEX IF NOT EXISTS ibmsnap_pruncntl_by_source ON asn.ibmsnap_pruncntl (source_owner, source_table);
