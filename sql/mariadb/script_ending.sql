SET @ending = IF(@changed IS NULL, 'COMMIT', 'ROLLBACK');
PREPARE ending FROM @ending;
EXECUTE ending;
DEALLOCATE PREPARE ending;
SET sql_mode = @old_mode, time_zone = @old_zone;
SELECT @changed AS complaint FROM DUAL WHERE @changed IS NOT NULL;
-- After a complaint this fails, so that the client does.
SET sql_mode = IF(@changed IS NULL, @old_mode, 'nothing was undone');
