-- The numbers of a distribution database's stores after the first.
SELECT substr(nspname, 9) FROM pg_namespace WHERE nspname ~ '^ibmsnap_[0-9]{1,6}$'
