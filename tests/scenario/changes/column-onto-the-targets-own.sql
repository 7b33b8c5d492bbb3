-- The target's own values are not the source's to overwrite.
-- @ignore all person
CREATE TABLE person (id int PRIMARY KEY, name text);
INSERT INTO person VALUES (1,'ann');
-- @change
-- @on all
ALTER TABLE person ADD note text;
-- @on all
UPDATE person SET note='mine';
-- @stops all person note
-- @when renamed ALTER TABLE person RENAME name TO note;
-- @unless renamed ALTER TABLE person ADD note text;
UPDATE person SET note='theirs';
-- @check
-- @on all
SELECT note FROM person;
-- = mine
