-- Neither ALTER sends row changes, and the second leaves the column's type as it was.
-- @also least-rights
CREATE TABLE tent (id int PRIMARY KEY, poles int);
INSERT INTO tent VALUES (1,4);
-- @change
-- @refreshes all
ALTER TABLE tent ADD colour text NOT NULL DEFAULT 'olive';
ALTER TABLE tent ALTER poles TYPE int USING poles*2;
INSERT INTO tent VALUES (2,6,'sand');
-- @check
SELECT * FROM tent ORDER BY id;
-- = 1|8|olive
-- = 2|6|sand
