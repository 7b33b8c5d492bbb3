-- Two tables refer to each other, and the target checks each statement at once.
-- @slow
-- @also least-rights
CREATE TABLE team (id int PRIMARY KEY, captain int);
CREATE TABLE player (id int PRIMARY KEY, team int REFERENCES team);
ALTER TABLE team ADD FOREIGN KEY (captain) REFERENCES player;
INSERT INTO team VALUES (1,NULL); INSERT INTO player VALUES (10,1); UPDATE team SET captain=10;
-- @on postgresql,mariadb
CREATE TABLE team (id int PRIMARY KEY, captain int); CREATE TABLE player (id int PRIMARY KEY,
 team int, FOREIGN KEY (team) REFERENCES team (id)); ALTER TABLE team
 ADD FOREIGN KEY (captain) REFERENCES player (id);
-- @on sqlite
CREATE TABLE team (id int PRIMARY KEY, captain int REFERENCES player); CREATE TABLE player
 (id int PRIMARY KEY, team int REFERENCES team);
-- @change
INSERT INTO team VALUES (2,NULL); INSERT INTO player VALUES (20,2); UPDATE team SET captain=20 WHERE id=2;
UPDATE team SET captain=NULL WHERE id=1; DELETE FROM player WHERE id=10; DELETE FROM team WHERE id=1;
-- @check
