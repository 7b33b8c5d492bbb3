-- SQLite keeps any value in any column, and so does its copy. Elsewhere the set stops until the
-- row is put right and refreshed.
-- @slow
-- @when text @only one-cycle refresh
-- @only one-cycle
CREATE TABLE mixed (id integer PRIMARY KEY, whole int, ratio real, amount numeric, flag boolean, raw blob, word text);
-- @change
INSERT INTO mixed VALUES (1,'12','1.5','2.50',1,x'41',12);
-- @when text INSERT INTO mixed (id,whole) VALUES (4711,'many');
-- @when text @stops postgresql,mariadb,clickhouse mixed 4711 whole
-- @when fraction INSERT INTO mixed (id,whole) VALUES (4711,1.5);
-- @when fraction @stops postgresql,mariadb,clickhouse mixed 4711 whole
-- @when numeric INSERT INTO mixed (id,amount) VALUES (4711,'n/a');
-- @when numeric @stops postgresql,clickhouse mixed 4711 amount
-- @when flag INSERT INTO mixed (id,flag) VALUES (4711,'maybe');
-- @when flag @stops postgresql,mariadb,clickhouse mixed 4711 flag
-- @when bytes INSERT INTO mixed (id,word) VALUES (4711,x'ff');
-- @when bytes @stops postgresql,mariadb,clickhouse mixed 4711 word
-- @when not-bytes INSERT INTO mixed (id,raw) VALUES (4711,41);
-- @when not-bytes @stops postgresql,mariadb,clickhouse mixed 4711 raw
-- @check
DELETE FROM mixed; INSERT INTO mixed (id,whole) VALUES (4711,1);
-- @apply postgresql,mariadb,clickhouse refresh --set main --later
-- @resumes all
-- @may-refresh postgresql,mariadb,clickhouse
-- @check
