from django.db import migrations, models


def note_returns(apps, schema_editor):
    apps.get_model("library", "Loan").objects.filter(returned=True).update(note="back")


class Migration(migrations.Migration):
    dependencies = [("library", "0001_books")]
    operations = [
        migrations.AddField("Loan", "note", models.CharField(max_length=20, null=True)),
        migrations.RunPython(note_returns),
        migrations.AlterField("Book", "title", models.CharField(max_length=200, db_index=True)),
        migrations.CreateModel("Review", [
            ("id", models.BigAutoField(primary_key=True)),
            ("book", models.ForeignKey("library.Book", models.CASCADE)),
            ("stars", models.PositiveSmallIntegerField()),
            ("shown", models.BooleanField(default=False)),
        ]),
        migrations.AlterUniqueTogether("Review", {("book", "stars")}),
    ]
