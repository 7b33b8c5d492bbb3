-- Alone the table is refreshed in place, and beside a sibling by way of a stage.
-- @ignore all person
CREATE TABLE person (id int PRIMARY KEY, name text);
-- @when staged CREATE TABLE sibling (id int PRIMARY KEY);
INSERT INTO person VALUES (1,'ann');
-- @change
-- @on all
ALTER TABLE person ADD note text;
-- @on all
UPDATE person SET note='mine';
-- @refreshes all
ALTER TABLE person ADD floor int DEFAULT 3 + floor(random());
-- @check
-- @on all
SELECT name, note, floor FROM person;
-- = ann|mine|3
