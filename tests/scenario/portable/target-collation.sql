-- Keys that a target's usual collation calls equal.
-- @only one-cycle
-- @from mariadb CREATE TABLE coupon (code varchar(9) COLLATE utf8mb4_nopad_bin PRIMARY KEY, pct int);
-- @from mysql CREATE TABLE coupon (code varchar(9) COLLATE utf8mb4_0900_bin PRIMARY KEY, pct int);
-- @from sqlite CREATE TABLE coupon (code varchar(9) PRIMARY KEY, pct int);
INSERT INTO coupon VALUES ('sale',1),('SALE',2),('sale ',3),('salé',4);
-- @change
UPDATE coupon SET pct=20 WHERE code='SALE';
DELETE FROM coupon WHERE code='sale'; INSERT INTO coupon VALUES ('Sale',5),('sale  ',6);
-- @check
