-- The columns of a table that are at either end of a foreign key, or share a full-text index. The
-- database, which may be empty, and the table are given three times.
SELECT column_name FROM information_schema.key_column_usage
WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND referenced_table_name IS NOT NULL
UNION
SELECT referenced_column_name FROM information_schema.key_column_usage
WHERE referenced_table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND referenced_table_name = ?
UNION
SELECT column_name FROM (
  SELECT column_name, count(*) OVER (PARTITION BY index_name) AS parts FROM information_schema.statistics
  WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND index_type = 'FULLTEXT'
) AS indexed WHERE parts > 1
