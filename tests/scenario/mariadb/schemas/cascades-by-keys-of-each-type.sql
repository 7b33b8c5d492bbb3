-- A child may spell its parent's key otherwise, as far as the collation calls that equal.
-- @slow
-- @every-target
CREATE TABLE kind (id int PRIMARY KEY, code varchar(9) COLLATE utf8mb4_general_ci UNIQUE, tag binary(4) UNIQUE, day date UNIQUE, price decimal(6,2) UNIQUE, pad varchar(9) COLLATE utf8mb4_bin UNIQUE);
CREATE TABLE by_code (id int PRIMARY KEY, code varchar(9) COLLATE utf8mb4_general_ci, FOREIGN KEY (code) REFERENCES kind(code) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE by_tag (id int PRIMARY KEY, tag binary(4) UNIQUE, FOREIGN KEY (tag) REFERENCES kind(tag) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE below_tag (id int PRIMARY KEY, tag binary(4), FOREIGN KEY (tag) REFERENCES by_tag(tag) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE by_day (id int PRIMARY KEY, day date, FOREIGN KEY (day) REFERENCES kind(day) ON DELETE SET NULL);
CREATE TABLE by_price (id int PRIMARY KEY, price decimal(6,2), FOREIGN KEY (price) REFERENCES kind(price) ON DELETE CASCADE);
CREATE TABLE by_pad (id int PRIMARY KEY, pad varchar(9) COLLATE utf8mb4_bin, FOREIGN KEY (pad) REFERENCES kind(pad) ON DELETE CASCADE);
INSERT INTO kind VALUES (1,'it''s',X'00FF0000','2030-01-01',0.10,'é'),(2,'b\',X'01000000','2030-01-02',9.00,'É'),(3,'e',X'02000000',NULL,NULL,NULL);
INSERT INTO by_code VALUES (1,'it''s'),(2,'IT''S '),(3,'B\'),(4,NULL),(5,'E');
INSERT INTO by_tag SELECT id, tag FROM kind; INSERT INTO below_tag SELECT id, tag FROM kind;
INSERT INTO by_day SELECT id, day FROM kind; INSERT INTO by_price SELECT id, price FROM kind;
INSERT INTO by_pad VALUES (1,'é '),(2,'É');
-- @change
DELETE FROM kind WHERE id = 1;
UPDATE kind SET code = 'Zed', tag = X'07000000' WHERE id = 2;
-- @may-refresh clickhouse
-- @check
-- Only the source can tell that this is its parent's key.
INSERT INTO by_code VALUES (6,'é');
DELETE FROM kind WHERE id = 3;
-- @refreshes postgresql,sqlite
-- @may-refresh clickhouse
-- @check
