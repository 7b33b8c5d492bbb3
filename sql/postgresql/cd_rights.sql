-- The statements by which each CD table comes to show a role what its source table does, and no more.
-- Only those of the first step that has any are given, since they decide what the next must do.
-- The packs, which hold the rows of them all, are for the roles that may read them all.
-- A table that is gone has no rights to follow, so its changes are for those who last could read them.
-- The parameter is a registration's id, or NULL for all.
WITH chosen (id) AS MATERIALIZED (
  SELECT CAST(? AS integer)
), pair AS MATERIALIZED (
  SELECT r.registration_id, cd.oid AS cd, cd.relowner AS cd_owner, cd.relacl, r.is_guarded = 'Y' AS is_guarded, coalesce(r.cd_readers, '{}') AS cd_readers,
    t.oid AS source, t.relnamespace, t.relowner, t.relrowsecurity, t.relforcerowsecurity
  FROM asn.ibmsnap_register r
  JOIN pg_namespace n ON n.nspname = r.source_owner
  JOIN pg_class t ON t.relnamespace = n.oid AND t.relname = CAST(r.source_table AS name)
  JOIN pg_class cd ON cd.relnamespace = CAST('asn' AS regnamespace) AND cd.relname = CAST(r.cd_table AS name)
  WHERE r.source_structure = 1 AND r.state <> 'D' AND pg_has_role(cd.relowner, 'USAGE')
    AND CAST(t.oid AS text) = CAST(nullif(r.fingerprint, '') AS jsonb) ->> 'table'
    AND r.registration_id = coalesce((SELECT id FROM chosen), r.registration_id)
), cd_table AS NOT MATERIALIZED (
  -- But for those of dropped tables that have no changes left.
  SELECT registration_id, to_regclass(format('%I.%I', cd_owner, cd_table)) AS cd, cd_readers, is_guarded FROM asn.ibmsnap_register
  WHERE source_structure = 1 AND global_record = 'N' AND (state <> 'D' OR cd_new_synchpoint > coalesce(cd_old_synchpoint, 0))
), role AS MATERIALIZED (
  SELECT oid, rolname, quote_ident(rolname) AS spelt, rolbypassrls,
    has_table_privilege(oid, 'asn.ibmsnap_register', 'SELECT') AND rolname !~ '^pg_' AS reads_register
  FROM pg_roles WHERE NOT rolsuper
  UNION ALL
  SELECT 0, 'public', 'PUBLIC', false, has_table_privilege('public', 'asn.ibmsnap_register', 'SELECT')
), granted AS MATERIALIZED (
  SELECT cd, grantee, NULL AS attname FROM pair, aclexplode(relacl) WHERE privilege_type = 'SELECT'
  UNION
  SELECT cd, grantee, attname FROM pair JOIN pg_attribute ON attrelid = cd AND attacl IS NOT NULL AND NOT attisdropped,
    aclexplode(attacl)
  WHERE privilege_type = 'SELECT'
), reader AS MATERIALIZED (
  SELECT pair.*, role.*, sees_rows AND has_table_privilege(rolname, source, 'SELECT') AS sees_all,
    sees_rows AND has_any_column_privilege(rolname, source, 'SELECT') AS sees_some
  FROM (SELECT cd, grantee FROM granted UNION SELECT cd, role.oid FROM pair, role WHERE reads_register) AS concerned
  JOIN pair USING (cd) JOIN role ON role.oid = grantee,
  LATERAL (SELECT has_schema_privilege(rolname, relnamespace, 'USAGE')
    AND (NOT relrowsecurity OR rolbypassrls
         OR (NOT relforcerowsecurity AND role.oid <> 0 AND pg_has_role(role.oid, relowner, 'USAGE')))) AS s (sees_rows)
  WHERE role.oid = 0 OR NOT pg_has_role(role.oid, cd_owner, 'USAGE')
), -- For a role that may read only some columns. A CD column of no source column is one of the header's.
part AS MATERIALIZED (
  SELECT cd, reader.oid, rolname, spelt, reads_register, attname,
    c.column_id IS NULL OR coalesce(has_column_privilege(rolname, source, CAST(c.column_id AS smallint), 'SELECT'), false)
      AS is_seen
  FROM reader JOIN pg_attribute ON attrelid = cd AND attnum > 0 AND NOT attisdropped
  LEFT JOIN asn.ibmsnap_regcols c ON c.registration_id = reader.registration_id AND attname IN (c.cd_column, c.before_column)
  WHERE sees_some AND NOT sees_all
), lacking AS MATERIALIZED (
  SELECT cd, oid, spelt, '' AS columns FROM reader
  WHERE reads_register AND sees_all AND NOT has_table_privilege(rolname, cd, 'SELECT')
  UNION ALL
  SELECT cd, oid, spelt, ' (' || string_agg(quote_ident(attname), ', ') || ')' FROM part
  WHERE reads_register AND is_seen AND NOT has_column_privilege(rolname, cd, attname, 'SELECT')
  GROUP BY cd, oid, spelt
), exposed AS MATERIALIZED (
  SELECT cd, registration_id, is_guarded FROM reader
  WHERE relrowsecurity AND NOT sees_some AND has_any_column_privilege(rolname, cd, 'SELECT')
), packs AS MATERIALIZED (
  SELECT oid, relowner, relacl, relrowsecurity FROM pg_class
  WHERE oid = CAST('asn.ibmsnap_packs' AS regclass) AND pg_has_role(relowner, 'USAGE')
), packs_reader AS MATERIALIZED (
  SELECT role.*, role.oid IN (SELECT grantee FROM aclexplode(relacl) WHERE privilege_type = 'SELECT'
                              UNION ALL
                              SELECT grantee FROM pg_attribute, aclexplode(attacl) WHERE attrelid = packs.oid) AS is_grantee,
    has_table_privilege(rolname, packs.oid, 'SELECT') AS has_right
  FROM packs, role WHERE role.oid = 0 OR NOT pg_has_role(role.oid, relowner, 'USAGE')
), packs_lacking AS MATERIALIZED (
  SELECT * FROM packs_reader
  WHERE CASE WHEN reads_register AND NOT has_right THEN
    NOT EXISTS (SELECT FROM cd_table WHERE has_table_privilege(rolname, cd, 'SELECT') IS NOT TRUE) END
), statement (step, sql) AS MATERIALIZED (
  SELECT 1, format('REVOKE SELECT ON %s FROM %s CASCADE', CAST(reader.cd AS regclass), spelt)
  FROM reader JOIN granted g ON g.cd = reader.cd AND g.grantee = reader.oid
  WHERE NOT sees_all AND (NOT sees_some OR g.attname IS NULL)
  UNION
  SELECT 1, format('REVOKE SELECT (%I) ON %s FROM %s CASCADE', part.attname, CAST(part.cd AS regclass), spelt)
  FROM part JOIN granted g ON g.cd = part.cd AND g.grantee = part.oid AND g.attname = part.attname
  WHERE NOT is_seen
  UNION
  SELECT 1, format('REVOKE SELECT ON %s FROM %s CASCADE', gone.cd, spelt)
  FROM cd_table gone JOIN pg_class c ON c.oid = gone.cd, aclexplode(relacl) JOIN role ON role.oid = grantee
  WHERE (SELECT id FROM chosen) IS NULL AND registration_id NOT IN (SELECT registration_id FROM pair) AND privilege_type = 'SELECT'
    AND pg_has_role(relowner, 'USAGE') AND (role.oid = 0 OR NOT pg_has_role(role.oid, relowner, 'USAGE'))
    AND rolname <> ALL (CAST(coalesce(cd_readers, '{}') AS name[]))
  UNION
  -- A group gets it for its members.
  SELECT 2, format('GRANT SELECT%s ON %s TO %s', columns, CAST(cd AS regclass), spelt)
  FROM lacking l
  WHERE NOT EXISTS (SELECT FROM lacking g WHERE g.cd = l.cd AND g.oid <> l.oid AND l.oid <> 0
                    AND (g.oid = 0 OR pg_has_role(l.oid, g.oid, 'USAGE')))
  UNION
  -- Nothing can be revoked from a member of pg_read_all_data, or of a role with BYPASSRLS.
  SELECT 3, format('UPDATE asn.ibmsnap_register SET is_guarded = ''Y'' WHERE registration_id = %s', registration_id)
  FROM exposed WHERE NOT is_guarded
  UNION
  SELECT 3, format('UPDATE asn.ibmsnap_register SET is_guarded = ''N'' WHERE registration_id = %s', registration_id)
  FROM pair WHERE is_guarded AND cd NOT IN (SELECT cd FROM exposed)
  UNION
  SELECT 4, format('ALTER TABLE asn.ibmsnap_packs %s ROW LEVEL SECURITY', CASE WHEN relrowsecurity THEN 'DISABLE' ELSE 'ENABLE' END)
  FROM packs WHERE relrowsecurity <> EXISTS (SELECT FROM cd_table WHERE is_guarded = 'Y')
  UNION
  SELECT 4, format('REVOKE SELECT ON asn.ibmsnap_packs FROM %s CASCADE', spelt)
  FROM packs_reader
  WHERE CASE WHEN is_grantee THEN
    EXISTS (SELECT FROM cd_table WHERE registration_id = coalesce((SELECT id FROM chosen), registration_id)
                                   AND has_table_privilege(rolname, cd, 'SELECT') IS NOT TRUE) END
  UNION
  SELECT 5, format('GRANT SELECT ON asn.ibmsnap_packs TO %s', spelt)
  FROM packs_lacking l
  WHERE NOT EXISTS (SELECT FROM packs_lacking g WHERE g.oid <> l.oid AND l.oid <> 0
                    AND (g.oid = 0 OR pg_has_role(l.oid, g.oid, 'USAGE')))
  UNION
  SELECT 6, format('UPDATE asn.ibmsnap_register SET cd_readers = %L WHERE registration_id = %s', coalesce(names, '{}'), registration_id)
  FROM pair LEFT JOIN (SELECT cd, CAST(array_agg(rolname ORDER BY rolname) AS text) AS names FROM reader
                       WHERE sees_all AND has_table_privilege(rolname, cd, 'SELECT') GROUP BY cd) AS readers USING (cd)
  WHERE cd_readers <> coalesce(names, '{}')
)
SELECT sql FROM statement WHERE step = (SELECT min(step) FROM statement) ORDER BY 1
