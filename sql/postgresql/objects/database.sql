-- What is said of other objects, and what belongs to the database as a whole.

, owned (word, spelt, owner, acl, home, id, is_early) AS (
  SELECT 'SCHEMA', quote_ident(nspname), nspowner, coalesce(nspacl, acldefault('n', nspowner)), CAST(NULL AS name[]), oid, true FROM space
  WHERE (CAST('pg_namespace' AS regclass), oid) NOT IN (TABLE implied)
  UNION ALL
  SELECT 'TYPE', spelt, typowner, coalesce(typacl, acldefault('T', typowner)), NULL, oid, false FROM user_type
  UNION ALL
  SELECT CASE prokind WHEN 'a' THEN 'AGGREGATE' ELSE 'ROUTINE' END, spelt, proowner, coalesce(proacl, acldefault('f', proowner)), NULL, oid, prosecdef FROM routine
  UNION ALL
  SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, spelt,
    CASE WHEN relkind <> 'S' OR oid IN (SELECT seqrelid FROM sequence_options WHERE deptype IS NULL) THEN relowner END, relacl, home, oid, false
  FROM rel WHERE relkind <> 'f'
  UNION ALL
  SELECT word, identity, owner, NULL, NULL, oid, false FROM (
    SELECT 'COLLATION', tableoid, oid, collowner FROM pg_collation WHERE collname !~ '^(ibmsnap|synchpoint)_' AND collnamespace IN (SELECT oid FROM space)
    UNION ALL SELECT 'OPERATOR', tableoid, oid, oprowner FROM pg_operator
    UNION ALL SELECT 'STATISTICS', tableoid, oid, stxowner FROM pg_statistic_ext
    UNION ALL SELECT 'TEXT SEARCH DICTIONARY', tableoid, oid, dictowner FROM pg_ts_dict
    UNION ALL SELECT 'TEXT SEARCH CONFIGURATION', tableoid, oid, cfgowner FROM pg_ts_config
  ) AS other (word, catalogue, oid, owner), pg_identify_object(catalogue, oid, 0)
  WHERE oid >= 16384 AND (catalogue, oid) NOT IN (TABLE implied)
), granted AS (
  SELECT replace(word, 'AGGREGATE', 'ROUTINE') AS word, replace(spelt, '(*)', '()') AS spelt, '' AS columns, acl, home, id, is_early,
    coalesce(owner, (SELECT relowner FROM pg_class WHERE oid = id)) AS owner FROM owned WHERE acl IS NOT NULL
  UNION ALL
  SELECT 'TABLE', spelt, format(' (%I)', attname), attacl, home, attrelid, false, 0 FROM col WHERE attacl IS NOT NULL
)
SELECT * FROM (
  -- Apply must keep the rights of an owner. A view or a function may act with those, so it is opened to others only once
  -- it has its own. Unless a superuser gives it away, that one must be allowed to create it.
  SELECT 'owner of' AS kind, lower(word) || ' ' || spelt AS name, spelt AS bare_name, spelt AS subject, home,
    CASE WHEN (word = 'ROUTINE' AND is_early) OR id IN (SELECT oid FROM rel WHERE relkind IN ('v', 'm') OR relrowsecurity) THEN 'guards' END AS role, true AS is_planned, false AS is_vacant, is_early AS is_of_ground,
    giving AS "create", giving AS "alter", NULL AS "drop", 1 AS step, id, CAST(0 AS bigint) AS place
  FROM owned, substring(spelt FROM '^(("[^"]*")+|[^.]*)') AS place_of, concat('DO ', quote_literal(format(
    'DECLARE lacks boolean; BEGIN IF NOT pg_has_role(%1$L, ''USAGE'') THEN RAISE ''run: GRANT %% TO %%'', quote_ident(%1$L), quote_ident(current_user); END IF; '
    'lacks := %4$L AND NOT has_schema_privilege(%1$L, CAST(%3$L AS regnamespace), ''CREATE'') AND current_setting(''is_superuser'') = ''off''; '
    'IF lacks THEN GRANT CREATE ON SCHEMA %3$s TO %1$I; END IF; ALTER %2$s OWNER TO %1$I; IF lacks THEN REVOKE CREATE ON SCHEMA %3$s FROM %1$I; END IF; END',
    pg_get_userbyid(owner), word || ' ' || spelt, place_of, word <> 'SCHEMA'))) AS given, LATERAL (SELECT ARRAY[given]) AS g (giving)
  WHERE owner IS NOT NULL
  UNION ALL
  -- A new routine or type is granted to all, so there it counts that the source's is not.
  SELECT 'grant on', format('%s %s%s to %s', lower(word), spelt, columns, holder), NULL, spelt, home, 'opens', word IN ('SCHEMA', 'TYPE', 'ROUTINE') AND grantee = 0, grants IS NULL, is_early,
    revoking || grants, revoking || grants, revoking, 2, id, place
  FROM granted, LATERAL (
    SELECT grantee, min(place) AS place FROM (
      SELECT grantee, place FROM unnest(acl) WITH ORDINALITY AS item (entry, place), aclexplode(ARRAY[entry]) WHERE grantee <> owner
      UNION ALL SELECT 0, 0 WHERE word IN ('SCHEMA', 'TYPE', 'ROUTINE')) AS every_one GROUP BY grantee) AS holders,
    concat(CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END) AS holder,
    format('REVOKE ALL%s ON %s %s FROM %s CASCADE', columns, word, spelt, holder) AS revoking,
    LATERAL (SELECT array_agg(format('GRANT %s ON %s %s TO %s%s', rights, word, spelt, holder, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) ORDER BY is_grantable)
      FROM (SELECT is_grantable, CASE WHEN count(DISTINCT privilege_type) >= 7 THEN 'ALL' ELSE string_agg(DISTINCT privilege_type || columns, ', ') END AS rights
            FROM aclexplode(acl) e WHERE e.grantee = holders.grantee GROUP BY is_grantable) AS r) AS g (grants)
) AS statement ORDER BY step, id, place;

-- They would hold for Apply's own tables too.
SELECT 'default privileges of' AS kind, name, statements AS "create", 'SELECT' AS quiet_create, statements AS wake
FROM pg_default_acl, format('ALTER DEFAULT PRIVILEGES FOR ROLE %s%s ', CAST(defaclrole AS regrole), ' IN SCHEMA ' || CAST(nullif(defaclnamespace, 0) AS regnamespace)) AS altering,
  concat(CAST('{"r": "TABLES", "S": "SEQUENCES", "f": "FUNCTIONS", "T": "TYPES", "n": "SCHEMAS", "L": "LARGE OBJECTS"}' AS jsonb) ->> CAST(defaclobjtype AS text)) AS word,
  format('%s on %s%s', CAST(defaclrole AS regrole), lower(word), ' in ' || CAST(nullif(defaclnamespace, 0) AS regnamespace)) AS name,
  LATERAL (SELECT format('%sREVOKE ALL ON %s FROM PUBLIC', altering, word) || ARRAY(
    SELECT format('%sGRANT %s ON %s TO %s%s', altering, CASE WHEN count(*) >= 7 THEN 'ALL' ELSE string_agg(privilege_type, ', ' ORDER BY privilege_type) END, word,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM aclexplode(defaclacl) GROUP BY grantee, is_grantable ORDER BY 1)) AS s (statements)
WHERE defaclnamespace = 0 OR defaclnamespace IN (SELECT oid FROM space) ORDER BY oid;

SELECT 'event trigger' AS kind, quote_ident(evtname) AS name, evtname AS bare_name, statements AS "create", 'SELECT' AS quiet_create, statements AS wake,
  format('DROP EVENT TRIGGER IF EXISTS %I', evtname) AS "drop"
FROM pg_event_trigger, LATERAL (SELECT ARRAY[
  format('CREATE EVENT TRIGGER %I ON %s%s EXECUTE FUNCTION %s()', evtname, evtevent,
         (SELECT ' WHEN TAG IN (' || string_agg(quote_literal(tag), ', ') || ')' FROM unnest(evttags) AS tag), CAST(evtfoid AS regproc)),
  format('ALTER EVENT TRIGGER %I %s', evtname, CASE evtenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE' END)]) AS s (statements)
WHERE evtname !~ '^synchpoint_' AND (tableoid, oid) NOT IN (TABLE implied) ORDER BY oid;

SELECT 'comment on' AS kind, lower(word) || ' ' || spelt AS name,
  (SELECT home FROM rel WHERE rel.oid = CASE CAST(CAST(classoid AS regclass) AS text)
     WHEN 'pg_class' THEN coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = objoid), objoid)
     WHEN 'pg_constraint' THEN (SELECT conrelid FROM pg_constraint WHERE oid = objoid)
     WHEN 'pg_trigger' THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objoid)
     WHEN 'pg_policy' THEN (SELECT polrelid FROM pg_policy WHERE oid = objoid) END) AS home,
  format('COMMENT ON %s %s IS %L', word, spelt, description) AS "create", format('COMMENT ON %s %s IS %L', word, spelt, description) AS "alter",
  format('COMMENT ON %s %s IS NULL', word, spelt) AS "drop"
FROM pg_description, pg_identify_object(classoid, objoid, objsubid) AS o,
  upper(CASE WHEN type LIKE '% column' THEN 'column' WHEN type LIKE '% constraint' THEN 'constraint'
             WHEN type = 'statistics object' THEN 'statistics' WHEN type = 'composite type' THEN 'type' ELSE type END) AS word,
  concat(CASE type WHEN 'domain constraint' THEN regexp_replace(identity, ' on ', ' on DOMAIN ') WHEN 'aggregate' THEN replace(identity, '()', '(*)') ELSE identity END) AS spelt
WHERE objoid >= 16384 AND type NOT IN ('extension', 'large object') AND coalesce(schema, identity) !~ '^(asn|ibmsnap_[0-9]+)$'
  AND (type, identity) <> ('publication', 'synchpoint')
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = classoid AND objid = objoid AND deptype = 'e')
ORDER BY objoid, objsubid;

-- For these we have no statements.
SELECT type AS kind, identity AS name, coalesce(o.name, identity) AS bare_name
FROM (SELECT tableoid, oid FROM pg_class WHERE relkind = 'f' UNION ALL SELECT tableoid, oid FROM pg_foreign_server
      UNION ALL SELECT tableoid, oid FROM pg_foreign_data_wrapper UNION ALL SELECT tableoid, oid FROM pg_publication WHERE pubname <> 'synchpoint'
      UNION ALL SELECT tableoid, oid FROM pg_opclass UNION ALL SELECT tableoid, oid FROM pg_opfamily UNION ALL SELECT tableoid, oid FROM pg_conversion
      UNION ALL SELECT tableoid, oid FROM pg_language UNION ALL SELECT tableoid, oid FROM pg_am UNION ALL SELECT tableoid, oid FROM pg_transform
      UNION ALL SELECT tableoid, oid FROM pg_ts_parser UNION ALL SELECT tableoid, oid FROM pg_ts_template) AS other (catalogue, id),
  pg_identify_object(catalogue, id, 0) AS o
WHERE id >= 16384 AND (catalogue, id) NOT IN (TABLE implied)
UNION ALL
SELECT 'subscription', quote_ident(subname), subname FROM pg_subscription WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())
UNION ALL
SELECT 'user mapping', format('%s on %I', usename, srvname), srvname FROM pg_user_mappings
UNION ALL
SELECT 'setting', setting || coalesce(' for ' || CAST(nullif(setrole, 0) AS regrole), ''), setting FROM pg_db_role_setting, unnest(setconfig) AS setting
WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database());

SELECT 'default collation' AS kind, coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale', datcollate) AS name, true AS is_planned
FROM pg_database d WHERE datname = current_database();

SELECT 'large objects' AS kind, format('(%s)', count(*)) AS name, 'large-objects' AS bare_name, 'computes' AS role FROM pg_largeobject_metadata HAVING count(*) > 0;
