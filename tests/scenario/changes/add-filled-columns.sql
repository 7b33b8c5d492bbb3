-- Each of these fills the existing rows without logging them, and no row change follows.
-- @also least-rights
CREATE TABLE crate (id int PRIMARY KEY);
INSERT INTO crate VALUES (1),(2);
-- @change
ALTER TABLE crate ADD origin text DEFAULT 'here'; ALTER TABLE crate ALTER origin DROP DEFAULT;
-- @check
-- @refreshes all
ALTER TABLE crate ADD luck float8 DEFAULT random(), ADD turn serial;
-- @check
-- @refreshes all
ALTER TABLE crate ADD twice int GENERATED ALWAYS AS (id*2) STORED;
-- @check
INSERT INTO crate (id) VALUES (3);
-- @check
