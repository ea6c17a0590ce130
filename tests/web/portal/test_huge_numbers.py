"""A number too large for the database is bad input like any other."""

from django.apps import apps
from django.urls import reverse

from plans.models import Role
from plans.web.admin.reading import address as address_of
from plans.web.admin.site import site
from tests.cast import join
from tests.scenes import approved

HUGE = "9" * 20


def test_no_filter_or_address_fails_on_a_huge_number(lead, client):
    home = approved(lead).get_absolute_url()
    client.force_login(join("admin@example.com", "Shop", Role.LEAD, admin=True).user)
    client.raise_request_exception = False
    pages = """findings/?report=# findings/?page=#&reports=# ?phase=#&wave=#&page=# graph/?phase=# history/?before=#
        runs/#/ runs/#/calls/#/ schema/#/ phases/#/ findings/#/pattern/"""
    addresses = [home + page.replace("#", HUGE) for page in pages.split()]
    addresses.append(f"{reverse('compare', args=[home.strip('/').rpartition('/')[2]])}?old={HUGE}&new={HUGE}")
    for model in filter(site.is_registered, apps.get_app_config("plans").get_models()):
        table = address_of(model).rstrip("?")
        addresses += [f"{table}?{lookup}={HUGE}" for lookup in site.get_model_admin(model).lookups]
        addresses.append(f"{table}{HUGE}/change/")
    assert [address for address in addresses if client.get(address).status_code >= 500] == []
