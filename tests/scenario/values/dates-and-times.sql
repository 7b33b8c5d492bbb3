-- The log and a refresh give the same value, whatever either database's settings.
-- @slow
-- @only one-cycle refresh
-- @when odd-settings ALTER DATABASE {database} SET DateStyle='SQL, DMY';
-- @when odd-settings ALTER DATABASE {database} SET TimeZone='Asia/Kathmandu';
-- @when odd-settings ALTER DATABASE {database} SET IntervalStyle='sql_standard';
-- @when odd-settings ALTER DATABASE {database} SET bytea_output='escape';
-- @when odd-settings ALTER DATABASE {database} SET standard_conforming_strings=off;
-- @when odd-settings @on postgresql
-- @when odd-settings ALTER DATABASE {database} SET DateStyle='Postgres, MDY';
-- @when odd-settings @on postgresql
-- @when odd-settings ALTER DATABASE {database} SET TimeZone='America/St_Johns';
CREATE TABLE moment (at timestamptz PRIMARY KEY, wall timestamp, day date, clock time, zoned timetz,
 span interval, season tstzrange, days date[], raw bytea);
-- @subscribe clickhouse --all --column-type "moment.day=Nullable(String)" --column-type "moment.days=Nullable(String)"
-- @change
INSERT INTO moment VALUES
 ('2031-02-03 04:05:06.000007+05:45','2031-02-03 04:05:06.5','2031-02-03','24:00','04:05+05:45',
  '-1 year 2 mons -3 days 04:05:06.7','[2031-02-03Z,2031-03-02Z)','{2031-02-03}','\x5c00'),
 ('0001-01-01 00:00Z','9999-12-31 23:59:59.999999','0001-01-01','00:00:00.000001','23:59-15:59',
  '-1 day -1 hour','empty','{infinity}',''),
 ('1582-10-10 12:00Z','2031-03-30 02:30','9999-12-31',NULL,NULL,'178000000 years','(,)',NULL,NULL);
UPDATE moment SET at=at+'1 microsecond';
-- @check
-- @on sqlite
SELECT max(at), datetime(max(at)) FROM moment;
-- = 2031-02-02 22:20:06.000008|2031-02-02 22:20:06
