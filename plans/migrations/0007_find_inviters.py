from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def find_inviters(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The team's history names who sent each invitation. One whose sender no longer leads the team is void."""
    events = apps.get_model("plans", "Event").objects.filter(action="member.invited").order_by("number")
    for invitation in apps.get_model("plans", "Invitation").objects.select_related("team"):
        event = events.filter(chain=invitation.team.chain_id, target=invitation.email).last()
        if event is None or event.user is None:
            continue
        leads = invitation.team.memberships.filter(role="lead")
        if event.via == "admin" or leads.filter(user=event.user).exists():
            invitation.invited_by = event.user
            invitation.save(update_fields=["invited_by"])
        else:
            invitation.delete()


class Migration(migrations.Migration):
    dependencies = [("plans", "0006_briefs_and_inviters")]

    operations = [migrations.RunPython(find_inviters, migrations.RunPython.noop)]
