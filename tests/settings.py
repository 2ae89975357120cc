"""The product's settings, in a throwaway home."""

import atexit
import os
import shutil
import tempfile

from oo_admin.runtime import tune_process

tune_process()

os.environ["OO_HOME"] = tempfile.mkdtemp(prefix="oo-admin-tests-")
atexit.register(shutil.rmtree, os.environ["OO_HOME"], ignore_errors=True)
for variable in ("REDIS_URL", "OO_PUBLIC_URL", "OO_EMAIL_URL", "OO_ENCRYPTION_KEY"):
    os.environ.pop(variable, None)
# No test may reach a real provider, or spend a developer's key.
for variable in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OO_LLM_", "OO_OIDC_"))]:
    del os.environ[variable]
os.environ["DATABASE_URL"] = os.environ.get("OO_TEST_DATABASE_URL", "")

from oo_admin.settings import *  # noqa: E402, F403
from oo_admin.settings import DATABASES, OO_HOME, STORAGES  # noqa: E402

# Removed again, so that the programs that tests start do not inherit it.
if not os.environ.pop("DATABASE_URL"):
    # On disk, so that threads contend for it as they do in the product.
    DATABASES["default"]["TEST"] = {"NAME": OO_HOME / "test.sqlite3"}
# Served from the source folders, so that nothing has to be collected.
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
WHITENOISE_AUTOREFRESH = True
WHITENOISE_USE_FINDERS = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
