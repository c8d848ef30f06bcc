"""Django's settings. Nothing here is meant to be edited: docs/server.md lists the variables."""

import os
from datetime import timedelta

from seedscope.web import environment

DATA = environment.data_folder()
PUBLIC_URL = environment.public_url()
MAX_UPLOAD_MB = environment.number("SEEDSCOPE_MAX_UPLOAD_MB", 1000)
OPEN_SIGNUP = environment.switch("SEEDSCOPE_OPEN_SIGNUP")
PROXY = os.environ.get("SEEDSCOPE_PROXY") or "127.0.0.1"
DEVICE = os.environ.get("SEEDSCOPE_DEVICE") or "cpu"
THREADS = 0
"""For one photo's analysis; 0 is every core. Workers divide their machine's among them."""
_on_loopback = os.environ.get("SEEDSCOPE_HOST", "127.0.0.1") in environment.LOOPBACK
PRIVATE = _on_loopback and not PUBLIC_URL
"""Only people at this computer can reach the server."""

DEBUG = False
SECRET_KEY = environment.secret_key(DATA)
DATABASES = {"default": environment.database(DATA)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "seedscope.web.urls"
TIME_ZONE = "UTC"
USE_I18N = False

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(str(PUBLIC_URL.hostname))
    CSRF_TRUSTED_ORIGINS = [f"{PUBLIC_URL.scheme}://{PUBLIC_URL.netloc}"]
elif not _on_loopback:
    ALLOWED_HOSTS = ["*"]  # Phones on the lab's network know this computer by any address.
if PUBLIC_URL and PUBLIC_URL.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
SESSION_COOKIE_NAME = "seedscope_session"
CSRF_COOKIE_NAME = "seedscope_csrf"

INSTALLED_APPS = [
    "seedscope.web",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "seedscope.web.common.middleware.protect",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "seedscope.web.common.wording",
            ],
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Straight from the installed packages, with no collecting step.

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By the pair, so that nobody can lock out a colleague, or a whole lab behind one address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "seedscope/accounts/locked.html"

TASKS = {
    "default": {
        "BACKEND": "django_tasks_db.DatabaseBackend",
        "QUEUES": ["photos", "exports", "slow"],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
