from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("plans", "0011_share_plan_copies")]

    operations = [
        migrations.RemoveField("revision", "inline_plan"),
        migrations.AlterField(
            "revision", "plan", models.ForeignKey("plans.plancopy", models.RESTRICT, related_name="revisions")
        ),
        migrations.RemoveField("revision", "inline_base"),
        migrations.AlterField(
            "revision",
            "base",
            models.ForeignKey(
                "plans.plancopy",
                models.RESTRICT,
                null=True,
                blank=True,
                related_name="later_revisions",
                help_text="The live plan that it changed, or proposed to.",
            ),
        ),
        migrations.RemoveField("draft", "inline_base"),
        migrations.AlterField(
            "draft",
            "base",
            models.ForeignKey(
                "plans.plancopy",
                models.RESTRICT,
                related_name="later_drafts",
                help_text="The live plan as it stood when this was proposed.",
            ),
        ),
        migrations.RemoveField("draft", "inline_plan"),
        migrations.AlterField(
            "draft",
            "plan",
            models.ForeignKey(
                "plans.plancopy",
                models.RESTRICT,
                related_name="drafts",
                help_text="New tasks get their final ids only when it is accepted.",
            ),
        ),
        migrations.RemoveField("run", "inline_base"),
        migrations.AlterField(
            "run",
            "base",
            models.ForeignKey(
                "plans.plancopy",
                models.RESTRICT,
                null=True,
                blank=True,
                related_name="later_runs",
                help_text="The live plan, which its result is merged against.",
            ),
        ),
        migrations.RemoveField("run", "inline_start"),
        migrations.AlterField(
            "run",
            "start",
            models.ForeignKey(
                "plans.plancopy",
                models.RESTRICT,
                null=True,
                blank=True,
                related_name="runs",
                help_text="The plan that it works on, unless it starts afresh.",
            ),
        ),
    ]
