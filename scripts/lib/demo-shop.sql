-- The demo's shop.
CREATE TABLE product (
  id    integer PRIMARY KEY,
  name  varchar(40) NOT NULL,
  price numeric(8, 2) NOT NULL,
  stock integer NOT NULL
);

CREATE TABLE orders (
  id     integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  placed timestamp NOT NULL DEFAULT localtimestamp
);

CREATE TABLE order_line (
  order_id   integer REFERENCES orders ON DELETE CASCADE,
  product_id integer REFERENCES product,
  quantity   integer NOT NULL,
  PRIMARY KEY (order_id, product_id)
);

INSERT INTO product VALUES
  (1, 'Teapot', 12.50, 1000),
  (2, 'Strainer', 3.20, 1000),
  (3, 'Sencha, 100 g', 7.80, 1000),
  (4, 'Assam, 250 g', 9.10, 1000);
