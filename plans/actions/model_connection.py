"""Connecting a model from Settings. Where a design is sent is the operator's decision, so it takes a superuser."""

from dataclasses import dataclass, field

from plans.actions.changes import changing_account
from plans.actions.names import one_line
from plans.domain.errors import BadInput, NotAllowed
from plans.models import EventType, ModelConnection, User
from plans.planning.providers import ModelSettings, try_model
from plans.queries.access import Actor, require_whole_account
from plans.queries.model_settings import configured_model, configured_review_model


@dataclass(frozen=True, kw_only=True)
class Connection:
    model: str
    review_model: str = ""
    url: str = ""
    context: int | None = None
    key: str = field(default="", repr=False)
    """Empty keeps the stored key, unless the provider or the address changes."""


def connect_model(actor: Actor, given: Connection) -> None:
    model = one_line("The model", given.model, limit=200)
    review_model = one_line("The review model", given.review_model, limit=200, required=False)
    url = one_line("The address", given.url, limit=500, required=False)
    settings = ModelSettings(model=model, url=url, key=given.key.strip(), context=given.context)
    if review_model and ModelSettings(model=review_model).provider != settings.provider:
        raise BadInput(
            "The review model shares the key, so it must be of the same provider. For another, use the environment."
        )
    with changing_account(actor, _superuser(actor)) as change:
        old = ModelConnection.objects.filter(url=url, model__startswith=f"{settings.provider}:").first()
        kept = old.encrypted_key if old else ""
        key = ModelConnection.cipher().encrypt(settings.key.encode()).decode() if settings.key else kept
        shown = {"model": model, "review_model": review_model, "url": url, "context": given.context}
        ModelConnection.objects.update_or_create(pk=1, defaults=shown | {"encrypted_key": key})
        change.record(EventType.MODEL_CONNECTED, model, after=shown | {"new_key": bool(settings.key)})


def disconnect_model(actor: Actor) -> None:
    with changing_account(actor, _superuser(actor)) as change:
        change.nothing_changed()
        if connection := ModelConnection.objects.first():
            change.record(EventType.MODEL_DISCONNECTED, connection.model)
            connection.delete()


def try_connection(actor: Actor) -> str:
    """Asks each model in force one small question. Returns a sentence, or raises ModelUnavailable with the cause."""
    _superuser(actor)
    models = [settings for settings in (configured_model(), configured_review_model()) if settings]
    if not models:
        raise BadInput("No model is connected. Connect one first.")
    return " ".join(try_model(settings) for settings in models)


def _superuser(actor: Actor) -> User:
    require_whole_account(actor)
    if not (actor.user and actor.user.is_superuser):
        raise NotAllowed("Only an administrator of this site can connect a model.")
    return actor.user
