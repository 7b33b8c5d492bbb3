-- Whoever may create a function or an operator in a schema on the search path can have it run with this role's
-- rights. So only those schemas stay in which nobody can create one who has not these rights already.
SELECT set_config('synchpoint.schemas', CAST(coalesce(array_agg(nspname ORDER BY place), '{}') AS text), false),
  set_config('search_path',
    concat_ws(', ', string_agg(quote_ident(nspname), ', ' ORDER BY place) FILTER (WHERE is_trusted), 'pg_temp'), false)
FROM unnest(CAST(? AS name[])) WITH ORDINALITY AS given (nspname, place)
JOIN pg_namespace n USING (nspname),
LATERAL (SELECT NOT has_schema_privilege('public', n.oid, 'CREATE') AND NOT EXISTS (
  SELECT FROM pg_roles r
  WHERE r.rolname !~ '^pg_' AND NOT r.rolsuper AND NOT pg_has_role(r.oid, current_user, 'MEMBER')
    AND (has_schema_privilege(r.oid, n.oid, 'CREATE') OR pg_has_role(r.oid, n.nspowner, 'MEMBER')))) AS t (is_trusted)
WHERE nspname <> 'pg_catalog'
