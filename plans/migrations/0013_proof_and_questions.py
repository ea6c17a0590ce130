from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plans", "0012_drop_inline_plans"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="require_proof",
            field=models.BooleanField(
                default=False, help_text="A token can complete a task only with proof that holds."
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="timeout_seconds",
            field=models.PositiveIntegerField(
                default=1800, help_text="How long `planner build` gives an agent for one try."
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="log",
            field=models.TextField(blank=True, editable=False, help_text="The end of its agent's output."),
        ),
        migrations.AddField(
            model_name="task",
            name="proof",
            field=models.JSONField(default=dict, editable=False, help_text="What came with its completion."),
        ),
        migrations.AddField(
            model_name="task",
            name="question",
            field=models.TextField(
                blank=True, editable=False, help_text="What it is on hold to have answered."
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="verified",
            field=models.BooleanField(
                default=False, editable=False, help_text="It is done, and its proof held."
            ),
        ),
        migrations.AlterField(
            model_name="email",
            name="kind",
            field=models.CharField(
                choices=[
                    ("phase", "Phase complete"),
                    ("question", "Question about a task"),
                    ("invitation", "Invitation"),
                    ("password_reset", "Password reset"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="kind",
            field=models.CharField(
                choices=[
                    ("defect", "Defect"),
                    ("test_failure", "Test failure"),
                    ("coverage_gap", "Coverage gap"),
                    ("proposal", "Proposal"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="sighting",
            name="kind",
            field=models.CharField(
                choices=[
                    ("defect", "Defect"),
                    ("test_failure", "Test failure"),
                    ("coverage_gap", "Coverage gap"),
                    ("proposal", "Proposal"),
                ],
                max_length=12,
            ),
        ),
    ]
