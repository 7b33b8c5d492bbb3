-- The statements by which a role that can dump all the other tables can dump the control tables too.
-- A role that nothing in this database names is passed over, since a grant would keep it from being dropped.
WITH users_table AS MATERIALIZED (
  SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
    AND n.nspname !~ '^(pg_catalog|information_schema|asn|ibmsnap_[0-9]+)$'
    AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.classid = c.tableoid AND d.objid = c.oid AND d.deptype = 'e')
), dumper AS MATERIALIZED (
  SELECT r.oid, r.rolname FROM pg_roles r
  WHERE NOT r.rolsuper AND r.rolname !~ '^pg_' AND EXISTS (SELECT FROM users_table)
    AND r.oid IN (SELECT refobjid FROM pg_shdepend JOIN pg_database d ON d.oid = dbid WHERE d.datname = current_database())
    AND NOT EXISTS (SELECT FROM users_table t WHERE NOT has_table_privilege(r.oid, t.oid, 'SELECT'))
)
SELECT format('GRANT USAGE ON SCHEMA {schema} TO %I', rolname)
FROM dumper, pg_namespace n
WHERE n.nspname = '{schema}' AND NOT has_schema_privilege(dumper.oid, n.oid, 'USAGE')
  AND has_schema_privilege(n.oid, 'USAGE WITH GRANT OPTION')
UNION ALL
SELECT format('GRANT SELECT ON {schema}.%I TO %I', c.relname, rolname)
FROM dumper, pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = '{schema}' AND c.relkind IN ('r', 'S') AND c.relname ~ '^ibmsnap_' AND c.relname !~ '^ibmsnap_(stage_|log_|packs$)'
  AND NOT has_table_privilege(dumper.oid, c.oid, 'SELECT') AND has_table_privilege(c.oid, 'SELECT WITH GRANT OPTION')
