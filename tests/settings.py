"""Planner's own settings, on a scratch folder and with no model, whatever the developer's shell holds."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("PLANNER_") and name != "PLANNER_CORPUS"]:
    del os.environ[name]
for name in ["DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL"]:
    os.environ[name] = os.environ.get(f"TEST_{name}", "")
os.environ["PLANNER_DATA_DIR"] = tempfile.mkdtemp(prefix="planner-tests-")
atexit.register(shutil.rmtree, os.environ["PLANNER_DATA_DIR"], ignore_errors=True)

from planner_site.settings import *  # noqa: E402, F403
from planner_site.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or every test client would list the static files anew.

if not os.environ["DATABASE_URL"]:
    # A file, not memory, so that threads lock as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
