"""What the library does.

app.py serve | work NAME | show | migrate [APP MIGRATION]
"""

import datetime
import decimal
import itertools
import json
import os
import signal
import sys
import time

import django
from django.core.management import call_command
from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor


def applied_models():
    loader = MigrationExecutor(connection).loader
    return loader.project_state(list(loader.applied_migrations)).apps


@transaction.atomic
def lend(apps, name):
    from django.contrib.auth.models import User
    from django.contrib.sessions.backends.db import SessionStore

    user = User.objects.create_user(name, f"{name}@example.org", "secret")
    session = SessionStore()
    session["user"] = user.pk
    session.create()
    book = apps.get_model("library", "Book").objects.create(
        title=f"Tides of {name} 🌊", price=decimal.Decimal("12.50"), cover=b"\x00\xff",
        details={"by": name, "tags": ["sea", 1.5, None]})
    loans = apps.get_model("library", "Loan").objects
    loan = loans.create(book=book, reader_id=user.pk, due=datetime.date(2031, 1, 31))
    loans.filter(pk=loan.pk - 1).update(returned=True)
    if book.pk % 5 == 0:
        loans.filter(book_id=book.pk - 3).delete()
    return book, loan


def serve():
    """As a running server would, it knows only the models that it has started with."""
    apps = applied_models()
    stopping = []
    signal.signal(signal.SIGTERM, lambda *_: stopping.append(True))
    for number in itertools.takewhile(lambda _: not stopping, itertools.count()):
        try:
            lend(apps, f"reader{number}")
        except OperationalError as error:
            if error.args[0] != 1213:  # a deadlock with the migration
                raise
        time.sleep(0.01)


def is_refused(action):
    try:
        with transaction.atomic():
            action()
    except IntegrityError:
        return True
    return False


def work(name):
    from django.contrib.auth import authenticate
    from django.contrib.auth.models import User

    apps = applied_models()
    book, loan = lend(apps, name)
    books, loans, reviews = (
        apps.get_model("library", model).objects for model in ("Book", "Loan", "Review"))
    assert authenticate(username="reader0", password="secret").is_active is True
    assert books.get(details__by=name, in_print=True).details["tags"] == ["sea", 1.5, None]
    assert loans.get(token=loan.token).lent == loan.lent
    assert loans.filter(returned=True, book__title__icontains="TIDES").exists()
    reviews.create(book=book, stars=5, shown=True)
    books.create(title=book.title, price=1)  # which the second migration allows
    assert is_refused(lambda: User.objects.create_user(name))
    assert is_refused(lambda: reviews.create(book=book, stars=5))
    assert is_refused(lambda: loans.create(book_id=10**9, reader_id=1, due=loan.due))


def show():
    """All rows, in words that owe nothing to the engine."""
    def spelt(value):
        if isinstance(value, datetime.datetime):
            return str(value.replace(tzinfo=None))
        return bytes(value).hex() if isinstance(value, (bytes, memoryview)) else str(value)

    for model in sorted(applied_models().get_models(), key=lambda each: each._meta.label):
        rows = [json.dumps(row, default=spelt, sort_keys=True) for row in model.objects.values()]
        print(model._meta.label, *sorted(rows), sep="\n")


os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.setup()
verb, *arguments = sys.argv[1:]
if verb == "migrate":
    call_command(verb, *arguments)
else:
    {"serve": serve, "work": work, "show": show}[verb](*arguments)
