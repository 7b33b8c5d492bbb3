-- The statements that bring a source from layout level 1 to 2, beyond the columns that all engines add.
SELECT 'ALTER TABLE ibmsnap_signal ALTER signal_type SET DEFAULT ''ACTOR'''
UNION ALL
SELECT 'UPDATE ibmsnap_capparms SET commit_interval = 10 WHERE commit_interval = 50'
