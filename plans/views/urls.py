from allauth.account import views as allauth
from django.urls import include, path, re_path

from plans.views import accounts, design, documents, history, home, new_project, plan, runs, settings

project_patterns = [
    path("", plan.plan, name="plan"),
    re_path(r"^tasks/(?P<key>[\w.]+)/$", plan.task, name="task"),
    re_path(r"^tasks/(?P<key>[\w.]+)/brief/$", plan.brief, name="brief"),
    path("problems/", plan.problems, name="problems"),
    path("export/<slug:format_name>/", plan.export, name="export"),
    path("design/", design.design, name="design"),
    path("documents/", documents.documents, name="documents"),
    path("documents/remove/", documents.remove, name="remove_document"),
    path("runs/", runs.runs, name="runs"),
    path("runs/new/", runs.plan_again, name="plan_again"),
    path("runs/<int:run_id>/", runs.run, name="run"),
    path("runs/<int:run_id>/cancel/", runs.cancel, name="cancel_run"),
    path("runs/<int:run_id>/resume/", runs.resume, name="resume_run"),
    path("runs/<int:run_id>/calls/<int:call_id>/", runs.call, name="call"),
    path("runs/<int:run_id>/calls/<int:call_id>/text/", runs.call_text, name="call_text"),
    path("history/", history.history, name="history"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("start/<str:key>/", accounts.first_start, name="first_start"),
    # Only these of allauth's routes: the others sign up, send email or change addresses, with no event.
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    re_path(
        r"^accounts/password/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("settings/", settings.settings, name="settings"),
    path("settings/tokens/<int:token_id>/revoke/", settings.revoke, name="revoke_token"),
    path("settings/teams/<slug:team_slug>/members/<int:user_id>/", settings.change_role, name="change_role"),
    path("projects/new/", new_project.new_project, name="new_project"),
    path("projects/<slug:slug>/", include(project_patterns)),
]
