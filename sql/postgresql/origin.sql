-- What an OID in a fingerprint is relative to. A dump that is restored, even into the database that
-- it came from, gives the register another OID.
SELECT concat_ws('/', system_identifier,
  (SELECT oid FROM pg_database WHERE datname = current_database()),
  CAST(to_regclass('asn.ibmsnap_register') AS oid))
FROM pg_control_system()
