-- A column that has no text yet becomes binary when bytes come.
CREATE TABLE seal (id UUID PRIMARY KEY, mark, later BIT);
INSERT INTO seal VALUES (x'00ff10', x'ff', NULL), (x'6162', x'c3', NULL);
-- @ignore postgresql,mariadb seal
-- @stops clickhouse seal "storage class"
-- @change
UPDATE seal SET later = x'fe', mark = 7 WHERE id = x'00ff10';
INSERT INTO seal VALUES (x'80', 'é', NULL);
-- @check
-- @on postgresql
SELECT encode(id, 'hex'), encode(mark, 'hex'), coalesce(encode(later, 'hex'), '-') FROM seal ORDER BY id;
-- = 00ff10|37|fe
-- = 6162|c3|-
-- = 80|c3a9|-
-- @on mariadb
SELECT hex(id), hex(mark), coalesce(hex(later), '-') FROM seal ORDER BY id;
-- = 00FF10|37|FE
-- = 6162|C3|-
-- = 80|C3A9|-
