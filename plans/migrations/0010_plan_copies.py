from django.db import migrations, models

PLANS = [
    ("revision", "plan"),
    ("revision", "base"),
    ("draft", "base"),
    ("draft", "plan"),
    ("run", "base"),
    ("run", "start"),
]


class Migration(migrations.Migration):
    dependencies = [("plans", "0009_fingerprints_and_skipped_tests")]

    operations = [
        migrations.CreateModel(
            name="PlanCopy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(help_text="A hash of its data.", max_length=64)),
                ("data", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.CASCADE,
                        related_name="plan_copies",
                        to="plans.project",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "plan copies",
                "constraints": [
                    models.UniqueConstraint(fields=("project", "digest"), name="one_copy_a_plan")
                ],
            },
        ),
        *(migrations.RenameField(model, name, f"inline_{name}") for model, name in PLANS),
        *(
            migrations.AddField(
                model, name, models.ForeignKey("plans.plancopy", models.RESTRICT, null=True, related_name="+")
            )
            for model, name in PLANS
        ),
        migrations.AddField(
            "assessment",
            "tally",
            models.TextField(blank=True, help_text="The sum behind the digest, in hexadecimal."),
        ),
        migrations.AddField(
            "problem",
            "rank",
            models.PositiveSmallIntegerField(default=0, help_text="Its check's place among the checks."),
        ),
        migrations.AlterModelOptions("problem", {"ordering": ["waived", "level", "rank", "id"]}),
    ]
