-- The log calls a unique index on NOT NULL columns the primary key. One that takes NULL is none.
-- @only one-cycle
CREATE TABLE badge (code int NOT NULL UNIQUE, n int);
CREATE TABLE guest (code int UNIQUE, n int);
INSERT INTO badge VALUES (1,1),(2,2); INSERT INTO guest VALUES (NULL,1),(NULL,1),(NULL,2),(1,3);
-- @change
UPDATE badge SET code=code+1 ORDER BY code DESC; DELETE FROM guest WHERE n=1 LIMIT 1; UPDATE guest SET code=2 WHERE n=2;
-- @check
