"""Django's settings. What an operator may set comes from the environment: see docs/settings.md."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

from oo_admin import environment
from oo_admin.home import open_home, secret_key
from oo_admin.log_filters import explain_refused_host

OO_HOME = open_home()
SECRET_KEY = os.environ.get("OO_SECRET_KEY") or secret_key(OO_HOME)
OO_ENCRYPTION_KEY, OO_OLD_ENCRYPTION_KEYS = environment.encryption_keys()
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.names("OO_ALLOWED_HOSTS")]

# The hosts that the console may call: names, *.domains, addresses and networks.
OO_ALLOWED_OUTBOUND_HOSTS = environment.names("OO_ALLOWED_OUTBOUND_HOSTS") or [
    "localhost",
    "127.0.0.0/8",
    "::1",
]

# Without a closing slash. Empty where the operator has not given one.
OO_PUBLIC_URL = ""
if _public := environment.public_url():
    OO_PUBLIC_URL = _public.geturl()
    ALLOWED_HOSTS.append(_public.netloc.removesuffix(f":{_public.port}"))
    CSRF_TRUSTED_ORIGINS = [OO_PUBLIC_URL]
    if _public.scheme == "https":
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_SSL_HOST = _public.netloc
        # Health checks and Prometheus come straight to the web server, not through the proxy.
        SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
        SECURE_HSTS_SECONDS = 365 * 24 * 3600
        SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

OO_WEB_PROCESSES = environment.whole_number("OO_WEB_PROCESSES", 2, 256, least=1)

# The mail server and the sender of alerts. Empty where the operator has not given them.
OO_EMAIL_URL, OO_EMAIL_FROM = environment.email()

# Language models. Each text is empty where the operator has not given it.
ANTHROPIC_API_KEY = environment.key("ANTHROPIC_API_KEY")
ANTHROPIC_BASE_URL = environment.model_url("ANTHROPIC_BASE_URL")
OO_LLM_URL = environment.model_url("OO_LLM_URL")
OO_LLM_API_KEY = environment.key("OO_LLM_API_KEY")
OO_LLM_MODEL = os.environ.get("OO_LLM_MODEL", "").strip()
OO_LLM_COMMAND = os.environ.get("OO_LLM_COMMAND", "").strip()
OO_LLM_CONCURRENCY = environment.whole_number("OO_LLM_CONCURRENCY", 4, 64, least=1)
OO_LLM_TIMEOUT = environment.seconds("OO_LLM_TIMEOUT", 60)
OO_LLM_MAX_TOKENS = environment.whole_number("OO_LLM_MAX_TOKENS", 32_000, 1_000_000, least=1)
OO_LLM_MAX_CALLS = environment.whole_number("OO_LLM_MAX_CALLS", 5_000, 1_000_000_000)

INSTALLED_APPS = [
    "oo_admin",
    "oo_admin.alerts",
    "oo_admin.jobs",
    "oo_admin.llm",
    "oo_admin.pages",
    "oo_admin.uploads",
    "policies",
    "policies.remote",
    "policies.remote.conformance",
    "policies.serving",
    "simulations.experiments",
    "simulations.live",
    "simulations.logs",
    "simulations.nightly",
    "simulations.promotion",
    "simulations.rollouts",
    "simulations.runs",
    "simulations.runs.file_judging",
    "simulations.runs.model_judging",
    "simulations.scenarios",
    "simulations.sweeps",
    "simulations.training",
    "simulations.trials",
    "simulations.tuning",
    "oo_admin.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
]

MIDDLEWARE = [
    "oo_admin.metrics.middleware.measure_serving",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "oo_admin.middleware.content_security_policy",
    "oo_admin.middleware.json_errors",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "oo_admin.middleware.straight_to_serving",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "oo_admin.middleware.StaffRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "oo_admin.middleware.explain_post_only",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "oo_admin.urls"

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "oo_admin.accounts.backend.OneQueryBackend"]
CSRF_FAILURE_VIEW = "oo_admin.accounts.expired_login.csrf_failure"
# None where single sign-on is off.
OO_OIDC = environment.sign_on()

# How many proxies in front of the console each append to X-Forwarded-For.
OO_PROXY_COUNT = environment.whole_number("OO_PROXY_COUNT", int(OO_PUBLIC_URL.startswith("https:")), 10)
# By the pair, so that nobody can lock a colleague out from elsewhere, or a whole office with one typo.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_CLIENT_IP_CALLABLE = "oo_admin.accounts.lockout.client_address"
AXES_LOCKOUT_CALLABLE = "oo_admin.accounts.lockout.locked_out"

FORM_RENDERER = "oo_admin.pages.forms.FormRenderer"
# The form of a persona with as many terms as a scenario allows has about 1,800.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000
FILTERS_EMPTY_CHOICE_LABEL = "Any"

# A checkout has templates/ and static/ beside this package. A wheel has them inside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["oo_admin.pages.templatetags.console"],
            # Not an installed app, which every command would import, and psycopg with it.
            "libraries": {"django_tables2": "django_tables2.templatetags.django_tables2"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "oo_admin.pages.navigation.navigation",
            ],
        },
    }
]

DATABASES: dict[str, dict[str, Any]] = {
    "default": environment.postgres_database()
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": OO_HOME / "oo-admin.sqlite3",
        # Opening the file reads its schema and closing it folds in the log, which together outlast a score.
        "CONN_MAX_AGE": 300,
        "OPTIONS": {
            # A deferred transaction fails at once when it meets a writer; an immediate one waits its turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # Large pages suit event batches. The size only takes effect on a new file.
            "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATIC_ROOT = OO_HOME / "static"
STATICFILES_DIRS = [_ASSETS / "static"]
STATICFILES_FINDERS = [
    "django.contrib.staticfiles.finders.FileSystemFinder",
    "django.contrib.staticfiles.finders.AppDirectoriesFinder",
    "oo_admin.pages.finders.PlotlyFinder",
    "oo_admin.pages.finders.SwaggerFinder",
]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"},
}
WHITENOISE_KEEP_ONLY_HASHED_FILES = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        # Its warnings are the 4xx answers, which the caller has already seen.
        "django.request": {"level": "ERROR"},
        # Below this level it logs each URL, and that of a webhook is a secret.
        "httpx": {"level": "WARNING"},
        "django.security.DisallowedHost": {"filters": [explain_refused_host]},
    },
}

# The platform imports no app, so what the apps add to it is named here.
OO_API_ROUTERS = [
    "simulations.runs.api.router",
    "simulations.runs.api_analysis.router",
    "policies.api.router",
    "policies.remote.api.router",
    "policies.remote.conformance.api.router",
    "simulations.sweeps.api.router",
    "simulations.tuning.api.router",
    "simulations.rollouts.api.router",
    "simulations.nightly.api.router",
    "oo_admin.api.alerts.router",
    "oo_admin.api.audit_log.router",
    "oo_admin.health.api.router",
    "simulations.scenarios.api.router",
    "simulations.training.api.router",
    "simulations.trials.api.router",
    "simulations.promotion.api.router",
    "simulations.live.api.router",
    "simulations.privacy.api.router",
    "policies.serving.log_api.router",
    "simulations.logs.export.api.router",
    "simulations.logs.api.imports.router",
    "simulations.logs.api.evaluations.router",
    "simulations.logs.api.fits.router",
    "simulations.experiments.api.manage.router",
    "simulations.experiments.api.rounds.router",
    "simulations.experiments.api.files.router",
    "simulations.experiments.api.calibrations.router",
    "simulations.runs.file_judging.api.router",
]
OO_SERVE_ROUTER = "policies.serving.api.router"
# Whether what follows a migration is all stored. A command that finds it is not migrates again.
OO_SETUP_CHECKS = ["oo_admin.accounts.roles.roles_are_stored", "policies.apps.built_ins_are_stored"]
OO_HEALTH_CHECKS = ["simulations.nightly.health.NIGHTLY"]
OO_METRICS = [
    "oo_admin.metrics.jobs.collect",
    "simulations.live.metrics.collect",
    "simulations.nightly.metrics.collect",
    "simulations.trials.metrics.collect",
]

# Empty means the embedded broker.
REDIS_URL = environment.redis_url()
# What the scheduler calls, and every how many seconds.
OO_CHORES = {
    "oo_admin.jobs.sweeper.sweep": 2.0,
    "oo_admin.alerts.delivery.deliver_in_background": 2.0,
    "simulations.trials.monitor.watch_trials": 2.0,
    "simulations.nightly.scheduler.advance_nights": 3.0,
    "simulations.live.chore.keep_watch": 1.0,
    "simulations.runs.retention.prune_a_little": 10.0,
    "policies.serving.remote_calls.deliver_waiting": 5.0,
    "policies.serving.services.drop_simulated": 10.0,
    "simulations.privacy.retention.drop_expired": 10.0,
    "oo_admin.uploads.services.prune_abandoned": 60.0,
    "oo_admin.accounts.roles.sync_roles": 3600.0,
}
# Whether the scheduler starts nights.
OO_FIRE_SCHEDULES = bool(environment.whole_number("OO_FIRE_SCHEDULES", 1, 1))
# Days after which an ended run's events are pruned. 0 keeps them.
OO_EVENT_RETENTION_DAYS = environment.whole_number("OO_EVENT_RETENTION_DAYS", 0, 36_500)
# Days after which real decisions are dropped. 0 keeps them.
OO_DECISION_RETENTION_DAYS = environment.whole_number("OO_DECISION_RETENTION_DAYS", 0, 36_500)
# The class that does each kind of job.
OO_JOB_KINDS = {
    "run": "simulations.runs.work.RunWork",
    "sweep": "simulations.sweeps.work.SweepWork",
    "tuning": "simulations.tuning.work.TuningWork",
    "evaluation": "simulations.rollouts.work.EvaluationWork",
    "conformance": "policies.remote.conformance.work.ConformanceWork",
    "experiment": "simulations.experiments.work.RoundsWork",
    "refit": "simulations.experiments.refit_work.RefitWork",
    "calibration": "simulations.experiments.calibration_work.CalibrationWork",
    "training": "simulations.training.work.TrainingWork",
    "log import": "simulations.logs.work.ImportWork",
    "log evaluation": "simulations.logs.work.LogEvaluationWork",
    "scenario fit": "simulations.logs.work.FitWork",
}
# Seconds after which a step of a job that has not ended counts as hung.
OO_STEP_DEADLINE = environment.seconds("OO_STEP_DEADLINE", 300)
