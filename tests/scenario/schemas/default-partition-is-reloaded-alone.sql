-- A default partition has the rows that its siblings have not, NULL among them.
-- @every-target
CREATE TABLE sale (n int, day date) PARTITION BY RANGE (day);
CREATE TABLE sale_jan PARTITION OF sale FOR VALUES FROM ('2030-01-01') TO ('2030-02-01');
CREATE TABLE sale_mar PARTITION OF sale FOR VALUES FROM ('2030-03-01') TO (MAXVALUE);
CREATE TABLE sale_rest PARTITION OF sale DEFAULT;
INSERT INTO sale VALUES (1, '2029-12-31'), (2, '2030-01-01'), (3, '2030-02-01'), (4, '2030-03-01'), (5, NULL);
-- @change
TRUNCATE sale_rest;
INSERT INTO sale VALUES (6, '2030-02-02'), (7, '2030-01-02');
-- @refreshes clickhouse
-- @check
DROP TABLE sale_rest;
-- @refreshes clickhouse
-- @check
