-- A row for each column of each foreign key in a database, which is given twice. MariaDB hides
-- their rules from a user who may only read that database, and then they are NULL here.
SELECT k.ordinal_position = 1, k.table_name, k.referenced_table_schema, k.referenced_table_name,
       k.constraint_name, r.delete_rule, r.update_rule,
       k.column_name, k.referenced_column_name
FROM information_schema.key_column_usage k
LEFT JOIN (SELECT DISTINCT constraint_name, table_name, delete_rule, update_rule
           FROM information_schema.referential_constraints WHERE constraint_schema = ?) r
  ON r.constraint_name = k.constraint_name AND CAST(r.table_name AS BINARY) = CAST(k.table_name AS BINARY)
WHERE k.table_schema = ? AND k.referenced_table_name IS NOT NULL
ORDER BY CAST(k.table_name AS BINARY), k.constraint_name, k.ordinal_position
