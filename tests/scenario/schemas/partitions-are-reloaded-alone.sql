-- A partition that goes or comes costs its own rows, and no refresh of the table.
-- @slow
-- @every-target
-- Once it is detached, the rule would give visit_a a first copy of its own.
-- @register --all --exclude visit_a
-- @ignore all visit_a
CREATE TABLE sale (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE sale_old PARTITION OF sale FOR VALUES FROM (MINVALUE) TO ('2030-01-01');
CREATE TABLE sale_jan PARTITION OF sale FOR VALUES FROM ('2030-01-01') TO ('2030-02-01');
CREATE TABLE sale_feb PARTITION OF sale FOR VALUES FROM ('2030-02-01') TO ('2030-03-01');
CREATE TABLE visit (land text, n int) PARTITION BY LIST (land);
CREATE TABLE visit_a PARTITION OF visit FOR VALUES IN ('it''s', 'no', NULL);
CREATE TABLE visit_b PARTITION OF visit FOR VALUES IN ('se') PARTITION BY RANGE (n);
CREATE TABLE visit_b1 PARTITION OF visit_b FOR VALUES FROM (-5) TO (5);
CREATE TABLE visit_b2 PARTITION OF visit_b FOR VALUES FROM (5) TO (MAXVALUE);
INSERT INTO sale VALUES (1, '1999-12-31'), (2, '2030-01-01'), (3, '2030-01-31'), (4, '2030-02-01');
INSERT INTO visit VALUES ('it''s', 1), ('no', 1), ('no', 1), (NULL, 2), ('se', -5), ('se', 5);
-- @change
INSERT INTO sale VALUES (5, '2030-01-15'), (6, '2030-02-15');
BEGIN;
TRUNCATE sale_jan, visit_b1;
INSERT INTO sale VALUES (2, '2030-01-01');
COMMIT;
UPDATE sale SET id = 7 WHERE id = 4;
-- @may-refresh clickhouse
-- @check
INSERT INTO sale VALUES (8, '2000-01-01');
DROP TABLE sale_old;
ALTER TABLE visit DETACH PARTITION visit_a;
DROP TABLE visit_a;
-- @may-refresh clickhouse
-- @check
BEGIN;
CREATE TABLE sale_mar (LIKE sale INCLUDING ALL);
INSERT INTO sale_mar VALUES (1, '2030-03-01'), (2, '2030-03-02');
ALTER TABLE sale ATTACH PARTITION sale_mar FOR VALUES FROM ('2030-03-01') TO ('2030-04-01');
COMMIT;
UPDATE sale SET id = id + 10;
-- @may-refresh clickhouse
-- @check
