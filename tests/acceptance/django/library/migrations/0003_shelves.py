from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("library", "0002_reviews")]
    operations = [
        migrations.CreateModel("Shelf", [
            ("id", models.BigAutoField(primary_key=True)),
            ("label", models.CharField(max_length=10, unique=True)),
        ]),
        migrations.AddField("Book", "shelf", models.ForeignKey(
            "library.Shelf", models.SET_NULL, null=True)),
        migrations.AddField("Book", "rare", models.BooleanField(default=False)),
    ]
