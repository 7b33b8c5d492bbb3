-- A date that has no number of days lies in the first partition, whatever its year.
-- @only one-cycle
-- @subscribe postgresql --all --coerce-values
-- @subscribe clickhouse --all --column-type "by_day.day=Nullable(String)"
-- @every-target
SET sql_mode = '';
CREATE TABLE by_day (id int, day date) PARTITION BY RANGE (to_days(day)) (PARTITION jan VALUES LESS THAN (to_days('2030-02-01')), PARTITION rest VALUES LESS THAN MAXVALUE);
INSERT INTO by_day VALUES (1, '2030-01-01'), (2, '2031-04-00'), (3, NULL), (4, '2032-02-29');
-- @ignore postgresql by_day
-- @change
-- @refreshes postgresql
-- @refreshes clickhouse
ALTER TABLE by_day DROP PARTITION jan;
-- @check
-- @on postgresql
SELECT id FROM by_day;
-- = 4
