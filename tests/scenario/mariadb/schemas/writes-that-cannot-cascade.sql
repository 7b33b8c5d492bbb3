-- Inserts, updates beside the key and keys that only restrict cost no refresh.
-- @only one-cycle
CREATE TABLE maker (id int PRIMARY KEY, name text);
CREATE TABLE model (id int PRIMARY KEY, maker int, FOREIGN KEY (maker) REFERENCES maker(id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE depot (id int PRIMARY KEY);
CREATE TABLE van (id int PRIMARY KEY, depot int, FOREIGN KEY (depot) REFERENCES depot(id));
INSERT INTO maker VALUES (1,'a'); INSERT INTO model VALUES (1,1); INSERT INTO depot VALUES (1); INSERT INTO van VALUES (1,1);
-- @change
INSERT INTO maker VALUES (2,'b'); UPDATE maker SET name='c'; UPDATE model SET maker=2; DELETE FROM model;
DELETE FROM van; UPDATE depot SET id=2; DELETE FROM depot;
-- @check
