-- One of nearly everything that a MariaDB or MySQL database can hold. {reader} is a user.
ALTER DATABASE CHARACTER SET utf8mb4;
CREATE TABLE customers (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  mail VARCHAR(80) NOT NULL COMMENT 'It''s unique?',
  name VARCHAR(40) CHARACTER SET latin1 COLLATE latin1_german1_ci DEFAULT 'nobody',
  mood ENUM('sad', 'fine', 'glad') DEFAULT 'fine',
  active BOOLEAN NOT NULL DEFAULT TRUE,
  visits INT DEFAULT 0,
  weight INT AS (2 * visits) STORED,
  shout VARCHAR(80) AS (upper(mail)) VIRTUAL,
  story TEXT,
  folder VARCHAR(20) DEFAULT 'c:\\new\n😀' COMMENT 'a \\ b' CHECK (folder <> 'none'),
  changed TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
  CONSTRAINT one_mail UNIQUE (mail),
  KEY by_name (name(10), mood) COMMENT 'for the search',
  FULLTEXT KEY by_story (story),
  CONSTRAINT counted CHECK (visits >= 0)
) COMMENT 'Who buys' ROW_FORMAT = DYNAMIC;
CREATE TABLE invoices (
  id BIGINT NOT NULL AUTO_INCREMENT,
  customer INT UNSIGNED,
  total DECIMAL(10, 2) NOT NULL DEFAULT 0,
  extra JSON,
  PRIMARY KEY (id),
  CONSTRAINT whose FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE
) AUTO_INCREMENT = 1000;
CREATE TABLE audit (at DATETIME DEFAULT CURRENT_TIMESTAMP, what VARCHAR(10));
CREATE TABLE events (id INT NOT NULL, day DATE NOT NULL, note VARCHAR(20) DEFAULT '', PRIMARY KEY (id, day), KEY (note))
  PARTITION BY RANGE COLUMNS (day) (PARTITION early VALUES LESS THAN ('2031-01-01'), PARTITION late VALUES LESS THAN (MAXVALUE));
CREATE TABLE `Odd ``Birds``` (code CHAR(3) NOT NULL, wings INT, UNIQUE KEY (code));
/*M! CREATE SEQUENCE invoice_number START WITH 1000 INCREMENT BY 10 NOCACHE */ /*!80000 DO 0 */;

CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;
CREATE PROCEDURE clear_audit() DELETE FROM audit WHERE what <> '?';
CREATE TRIGGER noted AFTER INSERT ON customers FOR EACH ROW INSERT INTO audit (what) VALUES ("INSERT");
CREATE TRIGGER noted_too AFTER INSERT ON customers FOR EACH ROW INSERT INTO audit (what) VALUES ('again');
CREATE VIEW glad AS SELECT id, name, twice(visits) AS visits FROM customers WHERE mood = 'glad' AND name <> 'O''Neil \\';
CREATE SQL SECURITY INVOKER VIEW a_glad_name AS SELECT name FROM glad;
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO CALL clear_audit();
GRANT SELECT (id, name) ON customers TO {reader};

INSERT INTO customers (mail, name, visits) VALUES ('a@example.org', 'Ann', 1), ('b@example.org', 'Bob', 2);
INSERT INTO invoices (customer, total, extra) VALUES (1, 10, '{"a": 1}'), (2, 20, NULL);
INSERT INTO events VALUES (1, '2030-02-01', 'x'), (3, '2040-01-01', 'y');
INSERT INTO `Odd ``Birds``` VALUES ('owl', 2);
