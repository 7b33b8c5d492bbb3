-- Where PostgreSQL keeps the changes; common/db/pack.hpp has the format. The CD and UOW tables are views of these.

CREATE TABLE asn.ibmsnap_packs (
  last_commitseq  bigint NOT NULL,
  last_intentseq  bigint NOT NULL,
  first_commitseq bigint NOT NULL,
  registration_id integer NOT NULL,
  line_count      integer NOT NULL,
  mark            text NOT NULL,
  body            text NOT NULL,
  PRIMARY KEY (registration_id, last_commitseq, last_intentseq)
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);

CREATE TABLE asn.ibmsnap_rejected (
  ibmsnap_commitseq bigint PRIMARY KEY,
  ibmsnap_rej_code  char(1) NOT NULL CHECK (ibmsnap_rej_code <> '0')
);

-- A view cannot have row-level security of its own.
CREATE OR REPLACE FUNCTION asn.ibmsnap_unless_guarded(is_guarded boolean) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
  BEGIN IF is_guarded THEN RAISE insufficient_privilege USING MESSAGE =
    'the source table has row-level security, so only a role with BYPASSRLS may read its changes'; END IF; RETURN true; END
$$;

GRANT EXECUTE ON FUNCTION asn.ibmsnap_unless_guarded TO PUBLIC;
