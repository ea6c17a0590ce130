"""The failures that are shown to people. Each message says what happened, where, and what to do."""


class PlannerError(Exception):
    """A failure whose message is fit to show as it is, with no traceback."""


class BadInput(PlannerError):
    """A file, a value or a setting cannot be used."""


class TooLarge(BadInput):
    """The input is past one of the limits."""


class TokenExpired(PlannerError):
    """The API token was valid once."""


class NotAllowed(PlannerError):
    """The person's role in the team is too low."""


class NotFound(PlannerError):
    """The thing does not exist, or belongs to another team."""


class WrongState(PlannerError):
    """The request makes sense, but not now."""


class ModelUnavailable(PlannerError):
    """The model's server refused or could not be reached. The run can be resumed once that is mended."""


class ProviderUnavailable(PlannerError):
    """The identity provider could not be reached, or its answer could not be used."""


class DatabaseUnavailable(PlannerError):
    """The database is away. A change that was on its way may or may not have been made."""


class DiskFull(PlannerError):
    """There is no room to store the change, so it was not made."""
