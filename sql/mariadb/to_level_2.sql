-- The statements that bring a source from layout level 1 to 2, beyond the columns that all engines add.
SELECT 'ALTER TABLE ibmsnap_signal ALTER signal_type SET DEFAULT ''ACTOR'''
