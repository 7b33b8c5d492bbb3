-- A MariaDB key of several texts is widened when one of them no longer fits its share.
-- @slow
-- @every-target
CREATE TABLE asset (account text, region text, n int, locator text, size int, PRIMARY KEY (account, region, n, locator));
INSERT INTO asset VALUES ('a', 'north', 1, 'short', 0);
-- @change
INSERT INTO asset SELECT 'a', 'north', 1, repeat('segment/', 150) || n, n FROM generate_series(1, 20) n;
-- @check
UPDATE asset SET size = size + 1; DELETE FROM asset WHERE size = 3; UPDATE asset SET region = 'south' WHERE size = 4;
-- @apply all refresh --set main --mode differential --later
-- @may-refresh all
-- @check
