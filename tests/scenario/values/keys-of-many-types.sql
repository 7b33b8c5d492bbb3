-- Rows are found again by keys whose spelling or comparison differs between the engines.
CREATE TABLE mark (raw bytea, ratio float8, amount numeric(20,5), day date, yes boolean, code char(3), n int,
 PRIMARY KEY (raw,ratio,amount,day,yes,code));
CREATE TABLE term (word text PRIMARY KEY, n int);
INSERT INTO mark SELECT raw, ratio, 123456789012345+step, '2031-01-01', true, 'a', 0
 FROM unnest('{"\\x","\\x00"}'::bytea[]) raw, unnest('{0.3,0.30000000000000004}'::float8[]) ratio,
 unnest('{0.00001,0.00002}'::numeric[]) step;
INSERT INTO term VALUES ('',0),(' ',0),('1',0),('01',0);
-- @change
UPDATE mark SET n=1 WHERE raw='' AND ratio=0.3; UPDATE term SET n=1 WHERE word IN ('','1');
DELETE FROM mark WHERE amount=123456789012345.00001 AND n=0; DELETE FROM term WHERE word=' ';
-- @check
