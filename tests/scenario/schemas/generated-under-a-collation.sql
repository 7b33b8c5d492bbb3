-- Under "C", upper() leaves é alone.
CREATE TABLE word (id int PRIMARY KEY, plain text COLLATE "C", loud text GENERATED ALWAYS AS (upper(plain)) STORED);
-- @change
INSERT INTO word VALUES (1,'café');
-- @check
SELECT loud FROM word;
-- = CAFé
