-- The seconds since a time, for the status views.
round(CAST(extract(epoch FROM clock_timestamp() - {time}) AS numeric), 3)
