-- What a trigger did at the source arrives as rows; the target's copy of it must not do it again.
CREATE TABLE sale (id int PRIMARY KEY, seen int);
CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.seen = NEW.seen + 1; RETURN NEW; END';
CREATE TRIGGER bump BEFORE INSERT OR UPDATE ON sale FOR EACH ROW EXECUTE FUNCTION bump();
INSERT INTO sale VALUES (1,0);
-- @on postgresql
CREATE TABLE sale (id int PRIMARY KEY, seen int); CREATE FUNCTION bump() RETURNS trigger
 LANGUAGE plpgsql AS 'BEGIN NEW.seen = NEW.seen + 1; RETURN NEW; END'; CREATE TRIGGER bump
 BEFORE INSERT OR UPDATE ON sale FOR EACH ROW EXECUTE FUNCTION bump();
-- @change
INSERT INTO sale VALUES (2,0);
UPDATE sale SET id=id;
-- @check
SELECT * FROM sale ORDER BY id;
-- = 1|2
-- = 2|2
