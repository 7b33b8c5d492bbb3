-- Text is never cut at a zero byte. PostgreSQL has none, so its set stops until it may map them.
-- @only one-cycle refresh
CREATE TABLE scan (id int PRIMARY KEY, raw varchar(20));
-- @change
INSERT INTO scan VALUES (4711,CONCAT('up',CHAR(0),'down')),(2,'plain');
-- @stops postgresql scan 4711 raw --coerce-values
-- @check
-- @on mariadb,sqlite
SELECT hex(raw) FROM scan WHERE id=4711;
-- = 757000646F776E
-- @apply postgresql subscribe --source {source} --set main --all --coerce-values
-- @resumes postgresql
-- @may-refresh postgresql
-- @check
-- @on postgresql
SELECT raw = U&'up\FFFDdown' FROM scan WHERE id=4711;
-- = t
