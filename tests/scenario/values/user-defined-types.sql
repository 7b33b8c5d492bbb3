-- Enums, domains, composites and ranges that nest, in a schema that the target lacks.
-- @only one-cycle refresh least-rights
CREATE SCHEMA kinds;
CREATE TYPE kinds.mood AS ENUM ('it''s fine','','low');
CREATE DOMAIN kinds.percent AS numeric(5,2) CHECK (VALUE BETWEEN 0 AND 100);
CREATE DOMAIN kinds.share AS kinds.percent NOT NULL;
CREATE DOMAIN kinds.flag AS boolean;
CREATE TYPE kinds.entry AS (mood kinds.mood, part kinds.percent, tags text[]);
CREATE TYPE kinds.spread AS RANGE (subtype = float8);
CREATE TABLE diary (mood kinds.mood PRIMARY KEY, share kinds.share, done kinds.flag, entry kinds.entry,
 entries kinds.entry[], parts kinds.percent[], spread kinds.spread);
INSERT INTO diary VALUES ('low',1.5,true,'(,,)',NULL,'{1,NULL}','[0.1,0.3)');
-- @change
INSERT INTO diary VALUES ('',100,false,ROW('it''s fine',2,'{"a b"}'),ARRAY[ROW('',0,'{}')::kinds.entry,NULL],'{}','empty');
UPDATE diary SET mood='it''s fine' WHERE mood='low';
-- @check
-- @on postgresql
SELECT DISTINCT pg_typeof(mood), pg_typeof(share) FROM diary;
-- = kinds.mood|kinds.share
