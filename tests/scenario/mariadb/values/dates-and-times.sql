-- Every length of fraction, at both ends of each range. A negative TIME borrows from its seconds.
-- @only one-cycle refresh
-- @subscribe clickhouse --all --column-type "wall.d=Nullable(String)"
CREATE TABLE span (id int PRIMARY KEY, t0 time, t1 time(1), t2 time(2), t3 time(3), t4 time(4), t5 time(5), t6 time(6));
CREATE TABLE wall (id int PRIMARY KEY, d date, t0 datetime, t1 datetime(1), t2 datetime(2), t3 datetime(3),
 t4 datetime(4), t5 datetime(5), t6 datetime(6));
CREATE TABLE instant (id int PRIMARY KEY, t0 timestamp NULL, t1 timestamp(1) NULL, t2 timestamp(2) NULL,
 t3 timestamp(3) NULL, t4 timestamp(4) NULL, t5 timestamp(5) NULL, t6 timestamp(6) NULL);
-- @change
-- @from mysql SET sql_mode=CONCAT(@@sql_mode,',TIME_TRUNCATE_FRACTIONAL');
CREATE TEMPORARY TABLE given (id int AUTO_INCREMENT PRIMARY KEY, v varchar(30));
INSERT INTO given (v) VALUES ('00:00:00'),('838:59:59'),('-838:59:59'),('838:59:58.999999'),('-838:59:58.999999'),
 ('-100:00:00.5'),('-00:00:01.000001'),('-00:00:00.123456'),('24:00:00'),('12:34:56.010203'),('-00:01:00'),(NULL);
INSERT INTO span SELECT id,v,v,v,v,v,v,v FROM given;
DELETE FROM given;
INSERT INTO given (v) VALUES ('1970-01-01 00:00:01'),('2038-01-19 03:14:07.999999'),('2028-02-29 23:59:59.000001'),
 ('2000-01-01 00:00:00.1'),('2030-10-27 01:30:00.120034'),(NULL);
INSERT INTO instant SELECT id,v,v,v,v,v,v,v FROM given;
INSERT INTO given (v) VALUES ('0001-01-01 00:00:00'),('0999-12-31 10:00:00'),('1582-10-10 00:00:00.5'),
 ('1969-12-31 23:59:59.999999'),('9999-12-31 23:59:59.999999');
INSERT INTO wall SELECT id,LEFT(v,10),v,v,v,v,v,v,v FROM given;
-- @check
-- @on postgresql,sqlite
SELECT t1, t6 FROM span WHERE id IN (6,8) ORDER BY id;
-- = -100:00:00.5|-100:00:00.5
-- = -00:00:00.1|-00:00:00.123456
