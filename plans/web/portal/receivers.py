"""The chat channels and webhooks that are sent a team's notices."""

from django import forms
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from plans.actions.receivers import add_receiver, remove_receiver, send_test
from plans.models import Post, Receiver, Role
from plans.queries.access import get_team, require_role
from plans.queries.receivers import get_receiver, receivers_of
from plans.web.portal.requests import Request, cleaned, form_of, form_page

POSTS_SHOWN = 20


class ReceiverForm(forms.Form):
    name = forms.CharField(label="Name", help_text="To tell it from others, such as #builds.")
    kind = forms.TypedChoiceField(
        label="Kind",
        choices=Receiver.Kind.choices,
        coerce=Receiver.Kind,
        help_text="Chat gets messages to read. A webhook gets JSON, signed in the Standard Webhooks form.",
    )
    url = forms.CharField(
        label="Address",
        help_text="For Slack or Mattermost, that of an incoming webhook. For Discord, add /slack to its end. "
        "It is stored encrypted, and never shown.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


def receivers(request: Request) -> HttpResponse:
    tried = Post.objects.filter(receiver=OuterRef("pk"), attempts__gt=0)
    teams = [
        (
            each.team,
            receivers_of(request.actor, each.team).annotate(error=Subquery(tried.values("error")[:1])),
        )
        for each in request.user.memberships.filter(role=Role.LEAD)
        .select_related("team")
        .order_by("team__name")
    ]
    return render(request, "settings/receivers.html", {"teams": teams})


@never_cache
@sensitive_post_parameters("url")
def add(request: Request, team_slug: str) -> HttpResponse:
    team = get_team(request.actor, team_slug)
    require_role(request.actor, team.pk, Role.LEAD)
    form = form_of(request, ReceiverForm)
    context = {"tab": "receivers", "team": team, "form": form}

    def save() -> HttpResponse:
        added = add_receiver(request.actor, team, **cleaned(form))
        if added.secret:  # No redirect: to outlive this response, it would have to be put in the session.
            return render(request, "settings/new_receiver.html", context | {"added": added})
        messages.success(request, f"Added {added.receiver}. Send it a test.")
        return redirect("receiver", team.slug, added.receiver.pk)

    return form_page(request, "settings/new_receiver.html", context, save)


def receiver(request: Request, team_slug: str, receiver_id: int) -> HttpResponse:
    found = get_receiver(request.actor, get_team(request.actor, team_slug), receiver_id)
    queued = found.posts.filter(status=Post.Status.QUEUED)
    context = {
        "tab": "receivers",
        "receiver": found,
        "posts": found.posts.defer("facts")[:POSTS_SHOWN],
        "queued": queued.count(),
        "trouble": queued.exclude(error="").values_list("error", flat=True).first(),
    }
    return render(request, "settings/receiver.html", context)


@require_POST
def test(request: Request, team_slug: str, receiver_id: int) -> HttpResponse:
    send_test(request.actor, get_team(request.actor, team_slug), receiver_id)
    return redirect("receiver", team_slug, receiver_id)


@require_POST
def remove(request: Request, team_slug: str, receiver_id: int) -> HttpResponse:
    remove_receiver(request.actor, get_team(request.actor, team_slug), receiver_id)
    messages.success(request, "The receiver is removed, and its address forgotten.")
    return redirect("receivers")
