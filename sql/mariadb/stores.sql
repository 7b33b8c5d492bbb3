-- The numbers of a distribution database's stores after the first.
SELECT SUBSTRING_INDEX(SUBSTR(table_name, 9), '_', 1) FROM information_schema.tables
WHERE table_schema = DATABASE() AND table_name REGEXP '^ibmsnap_[0-9]{1,6}_register$'
