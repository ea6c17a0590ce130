"""Settings, all from the environment. docs/reference/settings.md describes each variable."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from planner_site.data_folder import SQLITE_FILE, open_data_folder, secret_key_in
from planner_site.identity_provider import identity_provider
from plans.hosts import AllowedHosts
from plans.limits import Limits

django_stubs_ext.monkeypatch()


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} is {value!r}. Set it to a whole number above zero.")
    return int(value)


# A wheel carries templates/, static/ and examples/ inside this package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = open_data_folder(text("PLANNER_DATA_DIR"))

DEBUG = text("PLANNER_DEBUG") == "1"
SECRET_KEY_IS_GIVEN = bool(text("PLANNER_SECRET_KEY"))
SECRET_KEY = text("PLANNER_SECRET_KEY") or secret_key_in(DATA_DIR)
LIMITS = Limits.from_environment(os.environ)

# Web

BASE_URL = text("PLANNER_BASE_URL", "http://127.0.0.1:8000").rstrip("/")
_base = urlsplit(BASE_URL)
if _base.scheme not in {"http", "https"} or not _base.hostname or _base.path:
    raise ImproperlyConfigured(
        f"PLANNER_BASE_URL is {BASE_URL!r}. Give a scheme and a host alone: https://planner.example.com."
    )
ALLOWED_HOSTS = [_base.hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
PROXIES = number("PLANNER_PROXIES", 1) if text("PLANNER_PROXIES") else 0
METRICS_TOKEN = text("PLANNER_METRICS_TOKEN")
if _base.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Whether every sub-domain is HTTPS for good is for the domain's owner to promise, and not for Planner.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "plans",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "ninja",
    "template_partials",
]
MIDDLEWARE = [
    "planner_site.observing.measure_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "plans.web.guards.GuardMiddleware",
    "plans.web.portal.middleware.PortalMiddleware",
]
ROOT_URLCONF = "planner_site.urls"
WSGI_APPLICATION = "planner_site.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {"portal": "plans.web.portal.tags"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "plans.web.portal.accounts.provider_name",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # No collectstatic step: files are served from where they are installed.

FILE_UPLOAD_HANDLERS = [
    "plans.web.files.KeepPathsHandler",
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]
# Both are set past Planner's own limits, whose refusals say more than Django's.
DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * LIMITS.file_bytes
DATA_UPLOAD_MAX_NUMBER_FILES = 4 * LIMITS.documents

USE_I18N = False
TIME_ZONE = "UTC"

# Accounts

AUTH_USER_MODEL = "plans.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ["MinimumLength", "CommonPassword", "NumericPassword"]
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "plans.web.portal.accounts.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_REAUTHENTICATION_TIMEOUT = 300
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None

IDENTITY_PROVIDER = identity_provider(os.environ)
SOCIALACCOUNT_ADAPTER = "plans.web.portal.oidc.ProviderAdapter"

MFA_ADAPTER = "plans.web.portal.second_factor.SecondFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True  # Planner verifies no address, and may have no mail server.
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Planner"
MFA_TOTP_TOLERANCE = (
    1  # The codes before and after the current one count too, for a clock that is a little off.
)

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / SQLITE_FILE}
if _url := text("DATABASE_URL"):
    if urlsplit(_url).scheme not in {"postgres", "postgresql", "sqlite"}:
        raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://.")
    _database = environ.Env.db_url_config(_url)
if _database["ENGINE"].endswith("sqlite3"):
    # Without WAL and IMMEDIATE, writers that overlap get "database is locked" instead of waiting.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 10} | _database.get("OPTIONS", {})
# Each of a process's few threads keeps a connection. A pool would go on refusing requests after PostgreSQL's restart,
# since it waits longer after each dead connection that it finds.
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
CACHES = {
    # Counts sign-in attempts, so every web process must share it.
    "default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "plans_cache"},
    # Comparisons of plans. One entry may hold two whole plans, so only a few are kept.
    "pages": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 4}},
}

# Email and notices

SENDS_EMAIL = bool(text("EMAIL_URL"))
if SENDS_EMAIL:
    _scheme = urlsplit(text("EMAIL_URL")).scheme
    if _scheme not in {"smtp", "smtps", "smtp+tls", "smtp+ssl"}:
        raise ImproperlyConfigured("EMAIL_URL must start with smtp://, smtps://, smtp+tls:// or smtp+ssl://.")
    _smtp = environ.Env.email_url_config(text("EMAIL_URL"))
    # django-environ takes smtps:// for STARTTLS. Everywhere else it means TLS from the start.
    EMAIL_USE_TLS, EMAIL_USE_SSL = _scheme == "smtp+tls", _scheme in {"smtps", "smtp+ssl"}
    EMAIL_HOST = _smtp["EMAIL_HOST"]
    EMAIL_PORT = _smtp["EMAIL_PORT"] or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _smtp["EMAIL_HOST_USER"] or "", _smtp["EMAIL_HOST_PASSWORD"] or ""
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = text("PLANNER_EMAIL_FROM", "Planner <planner@localhost>")
NOTICE_SECONDS = number("PLANNER_NOTICE_SECONDS", 10)
try:
    RECEIVER_HOSTS = AllowedHosts.parse(text("PLANNER_RECEIVER_HOSTS"))
except ValueError as error:
    raise ImproperlyConfigured(f"PLANNER_RECEIVER_HOSTS: {error}") from None

# Jobs

WORKER_PROCESSES = number("PLANNER_WORKERS", 2)
LEASE_SECONDS = number("PLANNER_JOB_LEASE_SECONDS", 15)

CELERY_BROKER_URL = text("CELERY_BROKER_URL")
if CELERY_BROKER_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 1, "socket_timeout": 5}
else:
    CELERY_BROKER_URL = "localhost"
    CELERY_BROKER_TRANSPORT = "plans.jobs.folder_transport:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(DATA_DIR / "queue")}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_IMPORTS = ["plans.jobs.tasks"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 300_000  # In KB: a process that planned a huge design gives it back.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

_log_format = text("PLANNER_LOG_FORMAT", "plain")
if _log_format not in {"plain", "json"}:
    raise ImproperlyConfigured(f"PLANNER_LOG_FORMAT is {_log_format!r}. Set it to plain or json.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {"()": "planner_site.observing.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "plans": {"level": "INFO"},
        "planner.requests": {"level": "INFO" if _log_format == "json" else "WARNING"},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
