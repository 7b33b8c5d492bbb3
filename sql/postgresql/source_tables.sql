-- What PostgreSQL adds to capture_tables.sql.

ALTER TABLE asn.ibmsnap_uow
  SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0);

CREATE INDEX IF NOT EXISTS ibmsnap_pruncntl_by_source ON asn.ibmsnap_pruncntl (source_owner, source_table);
