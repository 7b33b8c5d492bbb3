-- A target that Apply made takes NULL once the source does.
-- @only one-cycle
CREATE TABLE guest (id int PRIMARY KEY, phone text NOT NULL);
-- @change
ALTER TABLE guest ALTER phone DROP NOT NULL;
INSERT INTO guest VALUES (1,NULL);
-- @check
