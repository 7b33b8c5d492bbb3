-- Columns that are not registered are not stored.
-- @only one-cycle
-- @register person --columns id,town
-- @ignore all person
CREATE TABLE person (secret text, id int PRIMARY KEY, pin int, town text);
INSERT INTO person VALUES ('s',1,1,'Leeds');
-- @change
INSERT INTO person VALUES ('t',2,2,'York'); UPDATE person SET pin=3, town='Hull' WHERE id=1;
-- @check
-- @on all
SELECT * FROM person ORDER BY id;
-- = 1|Hull
-- = 2|York
-- @fails pin
SELECT pin FROM {cd:person};
