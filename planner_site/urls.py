from django.urls import include, path, re_path

from plans.web.admin.site import site
from plans.web.api.errors import no_such_route
from plans.web.api.health import healthz, metrics, readyz
from plans.web.api.pull_requests import receive
from plans.web.api.root import api

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("readyz", readyz, name="readyz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", api.urls),
    path("api/git-hooks/<slug:slug>", receive, name="git_hook_delivery"),
    re_path("^api/", no_such_route),
    path("admin/", site.urls),
    path("", include("plans.web.portal.urls")),
]
