-- What a statement can name so as to write to tables of this database that it does not name.
-- A view of another database hides its text from some users, and then counts too.
SELECT event_object_schema, event_object_table FROM information_schema.triggers
WHERE trigger_schema = DATABASE() OR LOCATE(DATABASE(), action_statement) > 0
UNION
SELECT table_schema, table_name FROM information_schema.views
WHERE table_schema = DATABASE() OR LOCATE(DATABASE(), view_definition) > 0 OR view_definition = ''
UNION
SELECT routine_schema, routine_name FROM information_schema.routines
WHERE routine_schema = DATABASE() OR LOCATE(DATABASE(), COALESCE(routine_definition, DATABASE())) > 0
