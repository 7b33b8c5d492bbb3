-- What an OID in a fingerprint is relative to. A dump that is restored, even into the database that
-- it came from, gives the register another OID; or the publication, if the parameter says that the
-- register is elsewhere.
SELECT concat_ws('/', system_identifier,
  (SELECT oid FROM pg_database WHERE datname = current_database()),
  CASE WHEN CAST(? AS boolean) THEN (SELECT oid FROM pg_publication WHERE pubname = 'synchpoint')
       ELSE CAST(to_regclass('asn.ibmsnap_register') AS oid) END)
FROM pg_control_system()
