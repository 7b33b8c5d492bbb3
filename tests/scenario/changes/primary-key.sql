-- Under the old key the new rows would overwrite each other.
CREATE TABLE bunk (cabin int PRIMARY KEY, tier int NOT NULL, who text);
INSERT INTO bunk VALUES (1,1,'ann');
-- @change
-- @refreshes all
-- @unless dropped ALTER TABLE bunk DROP CONSTRAINT bunk_pkey, ADD PRIMARY KEY (cabin,tier);
-- @when dropped ALTER TABLE bunk REPLICA IDENTITY FULL, DROP CONSTRAINT bunk_pkey;
INSERT INTO bunk VALUES (1,2,'bo');
UPDATE bunk SET who='cy' WHERE tier=1;
-- @check
