import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seedscope", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("size", models.PositiveBigIntegerField()),
                ("sample", models.CharField(blank=True, max_length=120)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("unsent", "Unsent"),
                            ("refused", "Refused"),
                            ("received", "Received"),
                        ],
                        default="unsent",
                        max_length=10,
                    ),
                ),
                ("message", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="photo",
            name="own_scale",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="batch",
            name="job",
            field=models.CharField(default="seeds", max_length=40),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(fields=["batch", "sha256"], name="same_bytes"),
        ),
        migrations.AddField(
            model_name="upload",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="uploads",
                to="seedscope.batch",
            ),
        ),
        migrations.AddConstraint(
            model_name="upload",
            constraint=models.UniqueConstraint(fields=("batch", "name", "size"), name="one_file"),
        ),
    ]
