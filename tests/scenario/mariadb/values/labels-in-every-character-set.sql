-- The log spells labels in their column's character set. CHAR is padded in it too.
-- @only one-cycle refresh
SET sql_mode='', group_concat_max_len=100000;
SELECT GROUP_CONCAT('e_',name,' enum(''plain'',''',label,''') CHARACTER SET ',name,', s_',name,' set(''plain'',''',label,
 ''') CHARACTER SET ',name,', c_',name,' char(14) CHARACTER SET ',name), GROUP_CONCAT('n, n+1, ''',label,' ''')
 INTO @columns, @values FROM (SELECT character_set_name name, 'Äéяαאก表功한աა' label
  FROM information_schema.character_sets WHERE character_set_name<>'binary') charsets;
SET @ddl=CONCAT('CREATE TABLE labels (id int PRIMARY KEY, ',@columns,')');
PREPARE ddl FROM @ddl; EXECUTE ddl;
-- @change
SET @dml=CONCAT('INSERT INTO labels SELECT n, ',@values,' FROM (SELECT 1 n UNION SELECT 2) numbers');
PREPARE dml FROM @dml; EXECUTE dml;
-- @check
-- @on all
SELECT s_utf32, e_koi8r FROM labels WHERE id=2;
-- = plain,Äéяαאก表功한աა|??я????????
