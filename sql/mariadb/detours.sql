-- What a statement can name so as to write to tables that it does not name, with the text that
-- tells where to. Some users may not see that text.
SELECT event_object_schema, event_object_table, action_statement FROM information_schema.triggers
UNION ALL
SELECT table_schema, table_name, view_definition FROM information_schema.views
UNION ALL
SELECT routine_schema, routine_name, routine_definition FROM information_schema.routines
