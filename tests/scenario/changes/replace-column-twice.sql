-- The online retype leaves no column behind to be in the way of the next one, even of a key.
-- @only one-cycle
CREATE TABLE fare (id int PRIMARY KEY, price int);
INSERT INTO fare VALUES (1,250),(2,99);
-- @change
ALTER TABLE fare ADD next bigint; UPDATE fare SET next=price+1;
-- @check
-- @refreshes all
BEGIN; ALTER TABLE fare DROP price; ALTER TABLE fare RENAME next TO price; COMMIT;
-- @check
-- @may-refresh all
ALTER TABLE fare ADD next bigint; UPDATE fare SET next=id;
-- @check
-- @refreshes all
BEGIN; ALTER TABLE fare DROP id; ALTER TABLE fare RENAME next TO id;
 ALTER TABLE fare ADD PRIMARY KEY (id); COMMIT;
INSERT INTO fare VALUES (5,5000000000);
-- @check
-- @on all
SELECT * FROM fare ORDER BY id;
-- = 1|251
-- = 2|100
-- = 5000000000|5
