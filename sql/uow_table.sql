-- The UOW table of an engine that keeps a row for each change; see capture_tables.sql.

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_uow (
  ibmsnap_commitseq  BIGINT PRIMARY KEY,
  ibmsnap_uowid      BIGINT NOT NULL,
  ibmsnap_logmarker  {timestamp} NOT NULL,
  ibmsnap_authid     TEXT,
  log_position       TEXT NOT NULL,
  ibmsnap_apply_qual TEXT,
  ibmsnap_rej_code   CHAR(1) NOT NULL DEFAULT '0',
  is_transaction     CHAR(1) NOT NULL DEFAULT 'Y',
  ibmsnap_login      TEXT
){options}{clustered};
