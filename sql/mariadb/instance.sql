-- One database of one server, through the server's restarts.
SELECT CONCAT_WS(' ', @@hostname, @@port, HEX(@@datadir), HEX(DATABASE()))
