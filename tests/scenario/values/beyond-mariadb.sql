-- Each value that MariaDB or ClickHouse cannot hold stops its set, while the other engines take it.
-- @slow
-- @only one-cycle
CREATE TABLE limits (id int PRIMARY KEY, born date, ratio real, fee numeric(6,2));
-- @change
-- @stops mariadb,clickhouse limits 4711 born --column
INSERT INTO limits (id,born) VALUES (4711,'10000-01-01');
-- @check
-- @stops mariadb,clickhouse limits 4711 born
UPDATE limits SET born='0044-03-15 BC';
-- @apply mariadb,clickhouse refresh --set main --later
-- @check
-- @stops mariadb limits 4711 ratio
-- @resumes clickhouse
-- @refreshes clickhouse
UPDATE limits SET born=NULL, ratio='Infinity';
-- @check
-- @stops mariadb,clickhouse limits 4711 fee
UPDATE limits SET ratio=NULL, fee='NaN';
-- @check
-- @resumes mariadb,clickhouse
-- @apply clickhouse refresh --set main --later
-- @refreshes mariadb,clickhouse
UPDATE limits SET fee=1;
-- @check
