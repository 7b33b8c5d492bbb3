-- The file's encoding and journal make no difference.
-- @only one-cycle
-- @when utf16 PRAGMA encoding='UTF-16be';
-- @when wal PRAGMA journal_mode=WAL;
CREATE TABLE word (spelling text PRIMARY KEY, raw blob);
INSERT INTO word VALUES ('é😀',x'00ff');
-- @change
INSERT INTO word VALUES ('表',x'41'); UPDATE word SET spelling=spelling || '!';
-- @check
-- @unless wal PRAGMA journal_mode;
-- @unless wal = delete
