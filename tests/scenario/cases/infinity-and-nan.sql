-- PostgreSQL and SQLite hold these values (SQLite would store a bound NaN as NULL). MariaDB cannot:
-- its set stops with no part of the batch applied, until expressions say what to store.
-- @only one-cycle refresh
CREATE TABLE permit (id int PRIMARY KEY, until timestamptz, score float8, fee numeric);
-- @change
-- @stops mariadb permit id 2 until --column
-- @stops clickhouse permit id 2 until --column
INSERT INTO permit VALUES (1,'2031-05-06 07:08:09+00',1.5,2),(2,'infinity','NaN','NaN'),
 (3,'-infinity','-Infinity','Infinity'),(4,'0200-01-02 00:00:00+00 BC','-0',0);
-- @check
-- @on mariadb
SELECT count(*) FROM permit;
-- = 0
-- @apply mariadb subscribe --source {source} --set main permit --column "until=CASE WHEN until BETWEEN '0001-01-01Z' AND '9999-12-31Z' THEN until END" --column "score=CASE WHEN abs(score) < 'Infinity' THEN score END"
-- @resumes mariadb
-- @may-refresh mariadb
-- @ignore mariadb permit
-- @check
-- @on mariadb
SELECT id, until, abs(score), fee FROM permit ORDER BY id;
-- = 1|2031-05-06 07:08:09.000000|1.5|2
-- = 2|NULL|NULL|NaN
-- = 3|NULL|NULL|Infinity
-- = 4|NULL|0|0
