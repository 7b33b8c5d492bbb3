CREATE VIEW asn.ibmsnap_uow AS
SELECT first_commitseq + CAST(f[1] AS bigint) AS ibmsnap_commitseq,
  CAST(f[2] AS bigint) AS ibmsnap_uowid,
  CAST('epoch' AS timestamptz) + CAST(f[3] AS bigint) * interval '1 microsecond' AS ibmsnap_logmarker,
  f[5] AS ibmsnap_authid,
  f[4] AS log_position,
  f[7] AS ibmsnap_apply_qual,
  CAST(coalesce((SELECT r.ibmsnap_rej_code FROM asn.ibmsnap_rejected r
                 WHERE r.ibmsnap_commitseq = first_commitseq + CAST(f[1] AS bigint)), '0') AS char(1)) AS ibmsnap_rej_code,
  CAST('Y' AS char(1)) AS is_transaction,
  f[6] AS ibmsnap_login,
  first_commitseq AS ibmsnap_pack_first,
  last_commitseq AS ibmsnap_pack_last
FROM ({lines}) AS lines
