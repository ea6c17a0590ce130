"""Where the sample design and its recorded calls are."""

from django.conf import settings

DESIGN = settings.ASSETS_DIR / "examples" / "refunds"
RECORDING = settings.ASSETS_DIR / "examples" / "refunds-calls"
DEMO_TEAM = "Sample team"
