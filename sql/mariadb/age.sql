-- The seconds since a time, for the status views.
ROUND(TIMESTAMPDIFF(MICROSECOND, {time}, UTC_TIMESTAMP(6)) / 1000000, 3)
