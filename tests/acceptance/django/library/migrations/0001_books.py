import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("auth", "0012_alter_user_first_name_max_length")]
    operations = [
        migrations.CreateModel("Book", [
            ("id", models.BigAutoField(primary_key=True)),
            ("title", models.CharField(max_length=80, unique=True)),
            ("price", models.DecimalField(max_digits=6, decimal_places=2)),
            ("copies", models.PositiveIntegerField(default=1)),
            ("in_print", models.BooleanField(default=True)),
            ("details", models.JSONField(default=dict)),
            ("cover", models.BinaryField(null=True)),
        ]),
        migrations.CreateModel("Loan", [
            ("id", models.BigAutoField(primary_key=True)),
            ("token", models.UUIDField(default=uuid.uuid4, unique=True)),
            ("book", models.ForeignKey("library.Book", models.CASCADE)),
            ("reader", models.ForeignKey("auth.User", models.CASCADE)),
            ("lent", models.DateTimeField(auto_now_add=True)),
            ("due", models.DateField()),
            ("returned", models.BooleanField(null=True)),
        ]),
    ]
