import hashlib
import json

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

PLANS = [
    ("revision", "plan"),
    ("revision", "base"),
    ("draft", "base"),
    ("draft", "plan"),
    ("run", "base"),
    ("run", "start"),
]


def share_copies(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    database = editor.connection.alias
    copies = apps.get_model("plans", "PlanCopy").objects.using(database).defer("data")
    for model, name in PLANS:
        rows = apps.get_model("plans", model).objects.using(database)
        # One at a time, since each plan may take many megabytes.
        for pk, project in list(rows.values_list("pk", "project")):
            data = rows.values_list(f"inline_{name}", flat=True).get(pk=pk)
            if data is not None:
                digest = hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
                copy, _ = copies.get_or_create(project_id=project, digest=digest, defaults={"data": data})
                rows.filter(pk=pk).update(**{name: copy})


class Migration(migrations.Migration):
    dependencies = [("plans", "0010_plan_copies")]

    operations = [migrations.RunPython(share_copies, migrations.RunPython.noop)]
