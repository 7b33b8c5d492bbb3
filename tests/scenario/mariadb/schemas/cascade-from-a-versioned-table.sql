-- A system-versioned table logs its deletes as updates.
-- @needs mariadb
-- @only one-cycle
-- @register page
-- @subscribe all page
-- @ignore all book
CREATE TABLE book (id int PRIMARY KEY) WITH SYSTEM VERSIONING;
CREATE TABLE page (id int PRIMARY KEY, book int, FOREIGN KEY (book) REFERENCES book (id) ON DELETE CASCADE);
INSERT INTO book VALUES (1),(2); INSERT INTO page VALUES (1,1),(2,2);
-- @change
DELETE FROM book WHERE id=1;
-- @refreshes all
-- @check
