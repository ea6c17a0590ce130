from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plans", "0013_proof_and_questions"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelconnection",
            name="effort",
            field=models.CharField(blank=True, max_length=10),
        ),
    ]
