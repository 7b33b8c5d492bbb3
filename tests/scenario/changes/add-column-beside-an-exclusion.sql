-- An excluded column stays excluded, and a new one waits.
-- @subscribe all --all --exclude-column person.secret
-- @ignore all person
CREATE TABLE person (id int PRIMARY KEY, secret text);
INSERT INTO person VALUES (1,'hush');
-- @change
ALTER TABLE person ADD town text;
ALTER TABLE person RENAME secret TO hidden;
UPDATE person SET town='Hull';
-- @check
-- @reports all person town
-- @on all
SELECT * FROM person;
-- = 1
