import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plans", "0003_schema_baseline"),
    ]

    operations = [
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("defect", "Defect"),
                            ("test_failure", "Test failure"),
                            ("coverage_gap", "Coverage gap"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "severity",
                    models.CharField(
                        choices=[
                            ("high", "High"),
                            ("medium", "Medium"),
                            ("low", "Low"),
                            ("unrated", "Unrated"),
                        ],
                        max_length=7,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("fixed", "Fixed"),
                            ("suppressed", "Suppressed"),
                            ("dismissed", "Dismissed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("title", models.TextField()),
                ("detail", models.TextField(blank=True)),
                ("file", models.TextField(blank=True)),
                ("line", models.BigIntegerField(blank=True, null=True)),
                ("end_line", models.BigIntegerField(blank=True, null=True)),
                ("test", models.TextField(blank=True)),
                ("tool", models.TextField(blank=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("seen_again", "Seen again"),
                            ("came_back", "Came back"),
                            ("closed", "Closed by this report"),
                            ("already_closed", "Already closed"),
                            ("dismissed", "Dismissed earlier"),
                            ("before_fix", "From before its fix"),
                            ("unproven", "Not closed: this code is no newer than the fault"),
                            ("held", "Held with its report"),
                        ],
                        max_length=14,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="finding",
            name="as_of",
            field=models.PositiveIntegerField(
                default=0, help_text="The `as_of` of the newest code that is known to have had it."
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="closed_with_task",
            field=models.BooleanField(
                default=False, help_text="The end of its task closed it, rather than a report or a person."
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="source",
            field=models.CharField(blank=True, help_text="That of its first report.", max_length=200),
        ),
        migrations.AddField(
            model_name="finding",
            name="tool",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="report",
            name="as_of",
            field=models.PositiveIntegerField(
                default=0, help_text="The event at which the code that it is about was first heard of."
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="doubt",
            field=models.TextField(
                blank=True, help_text="Why it is not clean, whatever becomes of its findings."
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="number",
            field=models.PositiveIntegerField(
                default=0, help_text="The event at which it came. Files that were sent together share it."
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="tools",
            field=models.JSONField(
                blank=True, default=list, help_text="The scanners whose results it holds."
            ),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["project", "number"], name="plans_repor_project_25cabc_idx"),
        ),
        migrations.AddField(
            model_name="sighting",
            name="finding",
            field=models.ForeignKey(
                blank=True,
                help_text="Empty while its report is held.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sightings",
                to="plans.finding",
            ),
        ),
        migrations.AddField(
            model_name="sighting",
            name="report",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="sightings", to="plans.report"
            ),
        ),
    ]
