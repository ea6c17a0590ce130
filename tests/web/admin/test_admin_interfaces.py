from plans.models import Interface
from tests.web.admin.pages import at


def test_an_interface_is_added_edited_and_removed(root, build):
    fields = {"project": build.pk, "name": "Refund", "definition": "cents: int", "made_by": "P1.1.1"}
    root.save(at(Interface, "add"), fields)
    row = build.interfaces.get()
    assert "P1.1.1 (" in root.get(at(row, "change")).text

    root.save(at(row, "change"), {"definition": "euros: int", "change_reason": "One currency"})
    event = build.chain.events.first()
    assert (event.after, event.reason) == ({"definition": "euros: int"}, "One currency")

    root.save(at(row, "delete"), {})
    assert not build.interfaces.exists()
