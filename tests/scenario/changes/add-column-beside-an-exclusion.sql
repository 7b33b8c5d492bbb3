-- An excluded column stays excluded, while a new one is taken.
-- @subscribe all --all --exclude-column person.secret
-- @ignore all person
CREATE TABLE person (id int PRIMARY KEY, secret text);
INSERT INTO person VALUES (1,'hush');
-- @change
ALTER TABLE person ADD town text;
ALTER TABLE person RENAME secret TO hidden;
UPDATE person SET town='Hull';
-- @check
-- @on all
SELECT * FROM person;
-- = 1|Hull
