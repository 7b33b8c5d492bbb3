-- The rows of one COPY share a log position; a restart among them skips and repeats none. The
-- keyless twin would show a row that was applied twice.
-- @slow
-- @only one-cycle
CREATE TABLE pallet (id int PRIMARY KEY);
CREATE TABLE twin (id int);
-- @change
-- @when straddled @on other-session
-- @when straddled BEGIN; INSERT INTO pallet VALUES (15);
COPY pallet FROM PROGRAM 'seq 11 14';
-- @when straddled @on other-session
-- @when straddled COMMIT;
-- @unless straddled INSERT INTO pallet VALUES (15);
INSERT INTO twin SELECT * FROM pallet;
-- @kill-capture capture-row:1 capture-row:2 capture-row:3 capture-row:4 capture-row:5 capture-before-commit capture-after-commit
-- @kill-apply all apply-after-read apply-rows:1 apply-rows:2 apply-before-commit apply-after-commit
-- @check
SELECT count(*),sum(id) FROM {cd:pallet};
-- = 5|65
