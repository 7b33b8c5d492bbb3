-- The journal that the file came with makes no difference.
-- @only one-cycle
CREATE TABLE word (spelling text PRIMARY KEY, raw blob);
INSERT INTO word VALUES ('é😀',x'00ff');
-- @when wal PRAGMA journal_mode=WAL;
-- @change
INSERT INTO word VALUES ('表',x'41'); UPDATE word SET spelling=spelling || '!';
-- @check
