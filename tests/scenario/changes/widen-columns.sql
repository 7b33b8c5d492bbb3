-- The CD table and the target take values that the old types could not.
-- @also least-rights
CREATE TABLE meter (id int PRIMARY KEY, code varchar(3), reading numeric(4,1));
INSERT INTO meter VALUES (1,'abc',1.5);
-- @change
-- @may-refresh all
INSERT INTO meter VALUES (2,'def',2.5);
ALTER TABLE meter ALTER code TYPE varchar(10), ALTER reading TYPE numeric(9,1);
INSERT INTO meter VALUES (3,'abcdefghij',12345678.5);
ALTER TABLE meter ALTER id TYPE bigint;
INSERT INTO meter VALUES (5000000000,'big',0);
-- @check
