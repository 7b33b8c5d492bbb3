-- Both servers would round these without a word.
-- @slow
-- @only one-cycle refresh
CREATE TABLE probe (id int PRIMARY KEY, depth numeric(10,3), taken timestamp, pulses bigint);
-- @on postgresql
CREATE TABLE probe (id int PRIMARY KEY, depth numeric(10,2), taken timestamp(0), pulses smallint);
-- @on mariadb
CREATE TABLE probe (id int PRIMARY KEY, depth decimal(10,2), taken datetime, pulses smallint);
-- @change
-- @stops postgresql,mariadb probe 4711 depth
INSERT INTO probe VALUES (4711,1.239,NULL,NULL);
-- @check
-- @stops postgresql,mariadb probe 4711 taken
UPDATE probe SET depth=NULL, taken='2031-01-01 00:00:00.9';
-- @apply postgresql,mariadb refresh --set main --later
-- @check
-- @stops postgresql,mariadb probe 4711 pulses
UPDATE probe SET taken=NULL, pulses=40000;
-- @check
