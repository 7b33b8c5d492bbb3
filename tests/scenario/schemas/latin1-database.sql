-- Names and values are recoded on the way.
-- @only one-cycle refresh
-- @database ENCODING 'LATIN1' LOCALE 'C'
-- @every-target
CREATE TABLE "café" ("clé" varchar(4) PRIMARY KEY, "goût" text, tags text[]);
INSERT INTO "café" VALUES ('éééé','crème','{à,ÿ}');
-- @change
INSERT INTO "café" VALUES ('ß','£5 ½',NULL); UPDATE "café" SET "clé"='èèèè' WHERE "clé"='éééé';
-- @may-refresh clickhouse
-- @check
