-- Keys that a target's usual collation calls equal. An existing table with such a one is refused.
-- @also refresh
CREATE TABLE coupon (code varchar(9) PRIMARY KEY, pct int);
INSERT INTO coupon VALUES ('sale',1),('SALE',2),('sale ',3),('salé',4);
-- @when existing @only one-cycle
-- @when existing @on mariadb
-- @when existing CREATE TABLE coupon (code varchar(9) COLLATE utf8mb4_bin PRIMARY KEY, pct int);
-- @when existing @refuses mariadb coupon code "does not pad" _bin
-- @when existing @on sqlite
-- @when existing CREATE TABLE coupon (code text COLLATE NOCASE PRIMARY KEY, pct int);
-- @when existing @refuses sqlite coupon code
-- @change
UPDATE coupon SET pct=20 WHERE code='SALE';
DELETE FROM coupon WHERE code='sale';
-- @check
SELECT quote_literal(code),pct FROM coupon ORDER BY pct;
-- = 'sale '|3
-- = 'salé'|4
-- = 'SALE'|20
