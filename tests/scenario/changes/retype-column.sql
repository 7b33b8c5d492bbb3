-- The old values do not fit the new type, and USING logs no rows.
-- @also least-rights
CREATE TABLE poll (id int PRIMARY KEY, answer text, asked int);
INSERT INTO poll VALUES (1,'aye',0);
-- @change
-- @refreshes all
INSERT INTO poll VALUES (2,'nay',86400);
ALTER TABLE poll ALTER answer TYPE boolean USING answer='aye', ALTER asked TYPE timestamptz USING to_timestamp(asked);
INSERT INTO poll VALUES (3,true,'2031-01-01Z');
-- @check
