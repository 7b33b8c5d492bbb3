-- One customer of the demo's shop, for pgbench. Every tenth order cancels an earlier one.
\set product random(1, 4)
\set quantity random(1, 3)
BEGIN;
INSERT INTO orders DEFAULT VALUES RETURNING id \gset
INSERT INTO order_line VALUES (:id, :product, :quantity);
UPDATE product SET stock = stock - :quantity WHERE id = :product;
DELETE FROM orders WHERE :id % 10 = 0 AND id = :id - 5;
COMMIT;
