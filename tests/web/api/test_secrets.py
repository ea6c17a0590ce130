"""Every secret here is made up."""

from django.urls import reverse

from tests.cast import Api
from tests.uploads import file

DESIGN = "# Shop\n\n- **FR-1**: The shop SHALL store orders in postgres://shop:madeup@db/shop.\n"
NOTICE = "design.md seems to hold a secret at line 3."


def test_the_uploader_is_told_the_line_and_not_the_secret(client, lead, empty_project):
    answer = Api(lead).post("/projects/empty/documents", {"file": file("design.md", DESIGN)})
    client.force_login(lead.user)
    page = client.post(
        reverse("documents", args=["empty"]), {"files": file("design.md", DESIGN)}, follow=True
    )
    for text in (answer.text, page.text):
        assert NOTICE in text
        assert "madeup" not in text


def test_a_secret_that_is_stored_in_a_plan_reaches_no_brief(client, lead, project):
    project.tasks.update(objective="Set DB_PASSWORD=madeup first.", acceptance=["`API_KEY: madeup` is set"])
    project.elements.update(text='password := "madeup"')
    api, key = Api(lead), project.tasks.filter(parent=None).first().key
    client.force_login(lead.user)
    for text in (
        api.get(f"/projects/{project.slug}/tasks/{key}").json()["brief"],
        api.get(f"/projects/{project.slug}/plan?format=stages").text,
        client.get(reverse("brief", args=[project.slug, key])).text,
    ):
        assert "[secret]" in text
        assert "madeup" not in text
