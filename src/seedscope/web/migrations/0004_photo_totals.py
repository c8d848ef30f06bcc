from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seedscope", "0003_tasks_and_drawn_scales"),
    ]

    operations = [
        migrations.AddField(
            model_name="photo",
            name="totals",
            field=models.JSONField(null=True),
        ),
    ]
