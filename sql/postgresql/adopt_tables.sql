-- Gives a table that a migration has made the owner and the grants of an older one.
SELECT format('ALTER TABLE %s OWNER TO %s', added.oid::regclass, model.relowner::regrole), 1
FROM pg_class added, pg_class model
WHERE added.oid = '{added}'::regclass AND model.oid = '{model}'::regclass AND added.relowner <> model.relowner
UNION ALL
SELECT format('GRANT %s ON %s TO %s', a.privilege_type, '{added}',
              CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END), 2
FROM pg_class model, aclexplode(model.relacl) a
WHERE model.oid = '{model}'::regclass
UNION ALL
SELECT format('GRANT %s (%I) ON %s TO %s', a.privilege_type, attname, '{added}',
              CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END), 2
FROM pg_attribute model JOIN pg_attribute added USING (attname), aclexplode(model.attacl) a
WHERE model.attrelid = '{model}'::regclass AND added.attrelid = '{added}'::regclass
ORDER BY 2
