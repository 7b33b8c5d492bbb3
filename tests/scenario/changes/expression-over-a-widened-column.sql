-- An expression is not cut to the type that it had when it was subscribed.
-- @subscribe all crate --exclude-column crate.label --column tag=label --column cost=price
-- @ignore all crate
CREATE TABLE crate (id int PRIMARY KEY, label varchar(5), price numeric(4,1));
-- @change
-- @may-refresh all
ALTER TABLE crate ALTER label TYPE varchar(50), ALTER price TYPE numeric(8,3);
INSERT INTO crate VALUES (1,'abcdefghijkl',1.125);
-- @check
-- @on all
SELECT tag, cost FROM crate;
-- = abcdefghijkl|1.125
