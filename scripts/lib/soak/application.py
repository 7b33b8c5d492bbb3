"""The application's transactions, at the source and at the till."""

import re
import time
from itertools import count

from .actor import Actor, Impossible, Stage
from .databases import Database, Session, SqlError
from .shop import ACCOUNTS, BASKETS, CUSTOMERS, GOODS, ITEMS, PRODUCTS, Shop

# Errors that undo one statement, and that the application would meet without Synchpoint too.
REFUSAL = re.compile(
    "duplicate|unique|foreign key|does not exist|unknown column|no such|no column|partition", re.I
)


class Writer(Actor):
    """Does a few actions in each transaction, and rolls some of either back."""

    def __init__(self, stage: Stage, name: str, database: Database) -> None:
        super().__init__(stage, name)
        self.database = database
        self.run = Session(database)

    def play(self) -> None:
        super().play()
        self.run.close()

    def step(self) -> None:
        try:
            self.transact()
        except SqlError as error:
            self.run.close()
            self.journal.count("transactions lost to a crash or a deadlock")
            if re.search("ibmsnap|is locked|lock timeout|lock wait", str(error), re.I):
                self.journal.fault(f"the application failed at {self.database.name}: {error}")
            self.stage.ended.wait(0.2)

    def transact(self) -> None:
        self.run(self.database.begin)
        for _ in range(self.random.choice([1, 2, 3, 8])):
            self.run("SAVEPOINT step")
            if not self._try_action() or self.chance(0.15):
                self.run("ROLLBACK TO SAVEPOINT step")
            self.run("RELEASE SAVEPOINT step")
        if self.chance(0.01):
            time.sleep(self.random.uniform(0, 0.1 if self.database.engine == "sqlite" else 1.5))
        if self.chance(0.1):
            self.run("ROLLBACK")
        else:
            self.run("COMMIT")
            self.journal.count("commits")

    def _try_action(self) -> bool:
        try:
            self.act()
        except SqlError as error:
            if "ibmsnap" in str(error) or not REFUSAL.search(str(error)):
                raise
            return False
        return True

    def one_of(self, *statements: str) -> None:
        self.run(self.random.choice(statements))


class Clerk(Writer):
    WEIGHTS = {
        "post": 5, "repost": 1, "tick": 3, "edit_customer": 3, "cascade": 0.4, "edit_basket": 4,
        "edit_item": 4, "swap_keys": 1, "change_key": 1, "edit_price": 3, "edit_product": 5,
        "edit_visit": 3, "edit_side_table": 2,
    }
    MEAN_PAUSE = 0.15

    def __init__(self, stage: Stage, shop: Shop, number: int) -> None:
        super().__init__(stage, f"clerk {number}", shop.source)
        self._shop = shop
        self._number = number

    def _id(self, rows: int) -> int:
        """Some are not in the table."""
        return self.below(rows + rows // 3)

    def post(self) -> None:
        account, amount = self.below(ACCOUNTS), self.random.randint(-3, 3)
        self.run(f"UPDATE account SET balance = balance + {amount} WHERE id = {account}")
        self.run(f"INSERT INTO posting VALUES ({account}, {amount})")

    def repost(self) -> None:
        """Changes rows that have no key and may be equal, and leaves their sum."""
        old, new, amount = self.below(ACCOUNTS), self.below(ACCOUNTS), self.random.randint(-3, 3)
        self.one_of(
            f"UPDATE posting SET account = {new} WHERE account = {old} AND amount = {amount}",
            f"DELETE FROM posting WHERE account = {old} AND amount = 0",
        )

    def tick(self) -> None:
        self.run(f"UPDATE counter SET n = n + 1 WHERE id = {self._number}")

    def edit_customer(self) -> None:
        who = self._id(CUSTOMERS)
        # PostgreSQL stores the long one out of line, and then leaves it out of the log.
        letter = self.random.randbytes(self.random.choice([4, 5000])).hex()
        self.one_of(
            f"INSERT INTO customer VALUES ({who}, {self.below(1000)}, 'Zoë {who}', NULL)",
            f"UPDATE customer SET name = 'n{self.below(1000)}' WHERE id = {who}",
            f"UPDATE customer SET letter = '{letter}' WHERE id = {who}",
        )

    def cascade(self) -> None:
        who = self._id(CUSTOMERS)
        self.one_of(
            f"DELETE FROM customer WHERE id = {who}",
            f"UPDATE customer SET id = {self._id(CUSTOMERS)} WHERE id = {who}",
        )

    def edit_basket(self) -> None:
        basket, who, shelf = self._id(BASKETS), self._id(CUSTOMERS), self.below(8)
        self.one_of(
            f"INSERT INTO basket VALUES ({basket}, {who}, {shelf}, 0)",
            f"UPDATE basket SET total = total + 1 WHERE customer = {who}",
            f"UPDATE basket SET shelf = {shelf} WHERE id = {basket}",
            f"UPDATE basket SET customer = {who} WHERE id = {basket}",
            f"DELETE FROM basket WHERE id = {self._id(2 * BASKETS)}",
        )

    def edit_item(self) -> None:
        item, basket, who = self._id(ITEMS), self._id(BASKETS), self._id(CUSTOMERS)
        self.one_of(
            f"INSERT INTO item VALUES ({item}, {basket}, {who}, 1)",
            f"UPDATE item SET quantity = quantity + 1 WHERE basket = {basket}",
            f"UPDATE item SET basket = {basket}, giver = {who} WHERE id = {item}",
            f"DELETE FROM item WHERE id = {self._id(4 * ITEMS)}",
        )

    def swap_keys(self) -> None:
        one, other, spare = self._id(BASKETS), self._id(BASKETS), -1 - self._number
        for old, new in [(one, spare), (other, one), (spare, other)]:
            self.run(f"UPDATE basket SET id = {new} WHERE id = {old}")

    def change_key(self) -> None:
        self.one_of(
            f"UPDATE price SET region = {self.below(30)} WHERE {self._some_price()}",
            f"UPDATE product SET id = {self._id(PRODUCTS)} WHERE id = {self._id(PRODUCTS)}",
            f"UPDATE customer SET card = {self.below(1000)} WHERE id = {self._id(CUSTOMERS)}",
        )

    def _some_price(self) -> str:
        return f"region = {self.below(30)} AND grade = 'g{self.below(5)}'"

    def edit_price(self) -> None:
        verb = self.random.choice(["INSERT", self.database.replace])
        region, cents = self.below(30), self.below(1000)
        self.one_of(
            f"{verb} INTO price VALUES ({region}, 'g{self.below(5)}', {cents})",
            f"UPDATE price SET cents = {cents} WHERE region = {region}",
            f"DELETE FROM price WHERE {self._some_price()}",
        )

    def edit_product(self) -> None:
        columns, product = self._shop.product_columns, self._id(PRODUCTS)
        values = ", ".join(f"'{self.below(1000)}'" for _ in columns)
        self.one_of(
            f"INSERT INTO product (id, {', '.join(columns)}) VALUES ({product}, {values})",
            f"UPDATE product SET {self.random.choice(columns)} = '{self.below(1000)}' "
            f"WHERE id BETWEEN {product} AND {product + 5}",
            f"DELETE FROM product WHERE id = {self._id(2 * PRODUCTS)}",
        )

    def edit_visit(self) -> None:
        visit, (day, other) = self.below(100), self.random.choices(self._shop.days, k=2)
        self.one_of(
            f"INSERT INTO visit VALUES ({visit}, {day}, 0)",
            f"INSERT INTO visit VALUES ({visit}, {self._shop.days[-1]}, 0)",
            f"UPDATE visit SET pages = pages + 1 WHERE id = {visit}",
            f"UPDATE visit SET day = {other} WHERE id = {visit} AND day = {day}",
            f"DELETE FROM visit WHERE id = {self.below(200)}",
        )

    def edit_side_table(self) -> None:
        tables, row = self._shop.side_tables, self.below(100)
        if not tables:
            raise Impossible
        table = self.random.choice(tables)
        self.one_of(
            f"INSERT INTO {table} VALUES ({row}, 0)",
            f"UPDATE {table} SET n = n + 1 WHERE id >= {row}",
            f"DELETE FROM {table} WHERE id = {row}",
        )


class Cashier(Writer):
    """One works at the till and one at its master, on the same rows."""

    WEIGHTS = {"sell": 3, "write_memo": 1}
    MEAN_PAUSE = 0.3

    def __init__(self, stage: Stage, database: Database, first_sale: int) -> None:
        super().__init__(stage, f"cashier at {database.name}", database)
        self.sales: set[str] = set()  # that are known to be committed
        self._ids = count(first_sale)
        self._sold: list[str] = []  # in the open transaction

    def transact(self) -> None:
        # On SQLite, this makes the transaction a unit of its own.
        is_marked = self.database.engine == "sqlite" and self.chance(0.5)
        signal = "INSERT INTO ibmsnap_signal (signal_type, signal_subtype) VALUES ('USER', '{}')"
        self._sold.clear()
        self.run(self.database.begin)
        if is_marked:
            self.run(signal.format("BEGIN"))
        done = all(self._try_action() for _ in range(self.random.randint(1, 3)))
        if is_marked:
            self.run(signal.format("END"))
        self.run("COMMIT" if done else "ROLLBACK")
        if done:
            self.sales.update(self._sold)
            self.journal.count("commits")

    def sell(self) -> None:
        sale, goods, quantity = next(self._ids), self.below(GOODS), self.random.randint(1, 5)
        self.run(f"INSERT INTO sale VALUES ({sale}, {goods}, {quantity})")
        self.run(f"UPDATE goods SET stock = stock - {quantity} WHERE id = {goods}")
        self._sold.append(str(sale))

    def write_memo(self) -> None:
        memo, words = self.below(12), f"'{self.database.name} {self.below(1000)}'"
        self.one_of(
            f"INSERT INTO memo VALUES ({memo}, {words})",
            f"UPDATE memo SET words = {words} WHERE id = {memo}",
            f"DELETE FROM memo WHERE id = {memo}",
        )
