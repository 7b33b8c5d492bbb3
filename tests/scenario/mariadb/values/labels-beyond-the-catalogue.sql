-- information_schema shows a label's four-byte characters as question marks.
-- @only one-cycle refresh
CREATE TABLE face (id int PRIMARY KEY, e enum('😀','😢 sad') CHARACTER SET utf8mb4 COLLATE utf8mb4_bin);
-- @change
INSERT INTO face VALUES (1,1),(2,2);
-- @check
