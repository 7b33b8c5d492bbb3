-- Takes one table's lines out of the mixed packs.
UPDATE asn.ibmsnap_packs p
SET body = (SELECT string_agg(mark || chr(28) || section, '' ORDER BY number)
            FROM string_to_table(body, mark || chr(28)) WITH ORDINALITY AS sections (section, number)
            WHERE section <> '' AND NOT starts_with(section, '{table}' || mark || chr(30)))
WHERE registration_id = -1 AND strpos(body, mark || chr(28) || '{table}' || mark || chr(30)) > 0
