-- The seconds since a time, for the status views.
round((julianday('now') - julianday({time})) * 86400, 3)
