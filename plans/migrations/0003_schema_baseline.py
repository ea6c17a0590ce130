import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def set_baselines(apps: Apps, schema_editor: object) -> None:
    """A plan's tables are accepted, unless a report waits: then those that it was measured from are."""
    baselines = apps.get_model("plans", "SchemaBaseline").objects
    for project in apps.get_model("plans", "Project").objects.exclude(state="empty").iterator():
        pending = project.schema_reports.filter(state="pending").first()
        tables = pending.tables_before if pending else project.contracts.get("tables", [])
        baselines.create(project=project, tables=tables)
        if latest := pending or project.schema_reports.exclude(state="replaced").order_by("id").last():
            latest.is_open = True
            latest.save(update_fields=["is_open"])


class Migration(migrations.Migration):
    dependencies = [("plans", "0002_digests_and_worked_in_answers")]

    operations = [
        migrations.CreateModel(
            name="SchemaBaseline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tables",
                    models.JSONField(
                        help_text="The plan's tables, without any HIGH change that waits for a lead."
                    ),
                ),
                (
                    "design_versions",
                    models.JSONField(default=list, help_text="The document versions that were last read."),
                ),
                (
                    "design_tables",
                    models.JSONField(help_text="Their tables, until a plan is made from them.", null=True),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="schema_baseline",
                        to="plans.project",
                    ),
                ),
            ],
        ),
        migrations.RemoveConstraint(model_name="schemareport", name="one_pending_schema_report"),
        migrations.AddField(
            model_name="schemareport",
            name="is_open",
            field=models.BooleanField(
                default=False, help_text="Its change is not in the baseline, nor withdrawn."
            ),
        ),
        migrations.RunPython(set_baselines, migrations.RunPython.noop),
    ]
