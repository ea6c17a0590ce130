"""Uses the admin as a browser does: it sends back every field of the page that it was given."""

from html import unescape
from html.parser import HTMLParser

from django.test import Client
from django.urls import reverse

from plans.models import User


def at(row_or_model, page="change"):
    args = [] if isinstance(row_or_model, type) else [row_or_model.pk]
    return reverse(f"admin:plans_{row_or_model._meta.model_name}_{page}", args=args)


def staff(actor):
    User.objects.filter(pk=actor.user.pk).update(is_staff=True)
    return Browser(actor)


def said(response):
    assert response.status_code == 200
    return unescape(response.text)


class Fields(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.values, self.open = {}, None
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag == "option" and "selected" in given:
            self.values[self.select] = given["value"]
        elif tag == "select":
            self.select = name
        elif tag == "textarea":
            self.open, self.values[name] = name, ""
        elif tag == "input" and name and kind != "submit" and (kind != "checkbox" or "checked" in given):
            self.values[name] = given.get("value", "on" if kind == "checkbox" else "")

    def handle_data(self, data):
        if self.open:
            self.values[self.open] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        self.open = None


class Browser(Client):
    def __init__(self, actor):
        super().__init__()
        self.force_login(actor.user)

    def submit(self, page, typed=()):
        """`page` is an address, or a page that was opened earlier."""
        page = self.get(page) if isinstance(page, str) else page
        values = Fields(page).values | dict(typed)
        sent = {name: str(value).replace("\n", "\r\n") for name, value in values.items() if value is not None}
        return self.post(page.wsgi_request.get_full_path(), sent)

    def save(self, page, typed=()):
        response = self.submit(page, typed)
        assert response.status_code == 302, response.context["errors"]

    def bulk(self, action, rows, **typed):
        rows = list(rows)
        ticked = {"action": action, "_selected_action": [row.pk for row in rows], "confirmed": "yes"}
        return said(self.post(at(type(rows[0]), "changelist"), ticked | typed, follow=True))
