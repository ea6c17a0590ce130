"""The Celery application. Actions send jobs through it, and the worker takes them."""

from celery import Celery

app = Celery("planner")
app.config_from_object("django.conf:settings", namespace="CELERY")
