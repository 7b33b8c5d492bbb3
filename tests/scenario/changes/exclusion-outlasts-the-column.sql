-- A column that is dropped and made again is still the one that was to stay away.
-- @subscribe all --all --exclude-column person.secret
-- @ignore all person
CREATE TABLE person (id int PRIMARY KEY, secret text);
INSERT INTO person VALUES (1,'hush');
-- @change
-- @may-refresh all
ALTER TABLE person DROP secret;
ALTER TABLE person ADD secret text;
UPDATE person SET secret='hush';
-- @check
-- @on all
SELECT * FROM person;
-- = 1
