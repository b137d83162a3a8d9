"""Settings, all from the environment. `docs/settings.md` lists the variables."""

from pathlib import Path
from urllib.parse import urlsplit

from csp.constants import NONE, SELF, UNSAFE_INLINE

from replay_project.config import environment, mail
from replay_project.config.admin_theme import UNFOLD as UNFOLD
from replay_project.config.environment import env
from runreel import __version__

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates and assets inside this package; a checkout has them beside it.
ASSETS_DIR = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
DATA_DIR = environment.data_dir()
MIB = 2**20

RUNREEL_PUBLIC_URL = env.str("RUNREEL_PUBLIC_URL", "").rstrip("/")
RUNREEL_BEHIND_PROXY = env.bool("RUNREEL_BEHIND_PROXY", False)
RUNREEL_MAX_REQUEST_BYTES = env.int("RUNREEL_MAX_REQUEST_BYTES", 64 * MIB)
RUNREEL_MAX_EVENTS_PER_REQUEST = env.int("RUNREEL_MAX_EVENTS_PER_REQUEST", 10_000)
RUNREEL_MAX_EVENT_BYTES = env.int("RUNREEL_MAX_EVENT_BYTES", 16 * MIB)
RUNREEL_MAX_JSON_DEPTH = env.int("RUNREEL_MAX_JSON_DEPTH", 100)
RUNREEL_MAX_JSON_VALUES = env.int("RUNREEL_MAX_JSON_VALUES", RUNREEL_MAX_EVENT_BYTES // 2)
RUNREEL_MAX_FILE_BYTES = env.int("RUNREEL_MAX_FILE_BYTES", 256 * MIB)
RUNREEL_REQUESTS_PER_MINUTE = env.int("RUNREEL_REQUESTS_PER_MINUTE", 60_000)
RUNREEL_MAX_QUEUED_REQUESTS = env.int("RUNREEL_MAX_QUEUED_REQUESTS", 256)
RUNREEL_MAX_QUEUED_BYTES = env.int("RUNREEL_MAX_QUEUED_BYTES", 256 * MIB)
RUNREEL_DB_POOL_SIZE = environment.pool_size()
RUNREEL_INGEST_PROCESSES = environment.ingest_processes(DATA_DIR)
RUNREEL_STALE_AFTER_SECONDS = env.int("RUNREEL_STALE_AFTER_SECONDS", 900)
RUNREEL_REMOTE_SCREENSHOTS = env.bool("RUNREEL_REMOTE_SCREENSHOTS", True)
RUNREEL_ALERT_ALLOW_PRIVATE = env.bool("RUNREEL_ALERT_ALLOW_PRIVATE", False)
RUNREEL_UPKEEP = env.bool("RUNREEL_UPKEEP", True)
RUNREEL_SHUTDOWN_SECONDS = env.int("RUNREEL_SHUTDOWN_SECONDS", 20)
RUNREEL_SLOW_READER_SECONDS = env.int("RUNREEL_SLOW_READER_SECONDS", 60)
RUNREEL_METRICS_TOKEN = env.str("RUNREEL_METRICS_TOKEN", "")
RUNREEL_BUS = env.bool("RUNREEL_BUS", False)
RUNREEL_BUS_MAX_BYTES = env.int("RUNREEL_BUS_MAX_BYTES", 512 * MIB)
RUNREEL_BUS_KEY_GRACE_SECONDS = env.int("RUNREEL_BUS_KEY_GRACE_SECONDS", 900)
RUNREEL_PASSWORD_LOGIN = env.bool("RUNREEL_PASSWORD_LOGIN") if environment.text("RUNREEL_PASSWORD_LOGIN") else True
RUNREEL_OIDC_ISSUER = environment.text("RUNREEL_OIDC_ISSUER")
RUNREEL_OIDC_CLIENT_ID = environment.text("RUNREEL_OIDC_CLIENT_ID")
RUNREEL_OIDC_CLIENT_SECRET = environment.text("RUNREEL_OIDC_CLIENT_SECRET")
RUNREEL_OIDC_ALLOWED_DOMAINS = environment.text("RUNREEL_OIDC_ALLOWED_DOMAINS")
RUNREEL_OIDC_GROUPS = environment.text("RUNREEL_OIDC_GROUPS")
RUNREEL_OIDC_GROUPS_CLAIM = environment.text("RUNREEL_OIDC_GROUPS_CLAIM") or "groups"
RUNREEL_OIDC_SCOPES = environment.text("RUNREEL_OIDC_SCOPES")
RUNREEL_OIDC_LOGIN_SECONDS = environment.text("RUNREEL_OIDC_LOGIN_SECONDS") or "43200"
REDIS_URL = env.str("REDIS_URL", "")

SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = env.bool("RUNREEL_DEBUG", False)
_public = urlsplit(RUNREEL_PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("RUNREEL_ALLOWED_HOSTS", default=[])]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "sessions_app.apps.TeamAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "axes",
    "rest_framework",
    "rest_framework_api_key",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "sessions_app.apps.SessionsConfig",
    "events_app.apps.EventsConfig",
    "sharing_app.apps.SharingConfig",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "replay_project.server.middleware.ContentSecurityPolicy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "replay_project.server.middleware.replace_nul",
    "replay_project.server.middleware.count_requests",
    "replay_project.server.middleware.allow_admin_scripts",
    "replay_project.server.middleware.UnavailablePage",
]
ROOT_URLCONF = "replay_project.urls"
ASGI_APPLICATION = "replay_project.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.i18n", "events_app.rendering.filters"],
        },
    }
]

DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CHANNEL_LAYERS = {"default": environment.channel_layer(REDIS_URL)}
CACHES = {"default": environment.cache(REDIS_URL)}
STORAGES = {
    "default": environment.blob_storage(DATA_DIR),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_PACKAGE / "locale"]
TIME_ZONE = env.str("RUNREEL_TIME_ZONE", "UTC")

FILE_UPLOAD_HANDLERS = ["sessions_app.scratch.ScratchUploads"]

_scheme, EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = mail.server_at(env.str("RUNREEL_EMAIL_URL", ""))
EMAIL_USE_TLS, EMAIL_USE_SSL = _scheme == "smtp+tls", _scheme == "smtp+ssl"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("RUNREEL_EMAIL_FROM", "") or f"Runreel <runreel@{_public.hostname or 'localhost'}>"
PASSWORD_RESET_TIMEOUT = 3600

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
# A login ends when the back end that made it leaves this list.
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    *(["django.contrib.auth.backends.ModelBackend"] if RUNREEL_PASSWORD_LOGIN else []),
    *(["sessions_app.login.ProviderBackend"] if RUNREEL_OIDC_ISSUER else []),
    "sessions_app.login.LinkBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "locked_out.html"
# Cookies are not kept apart by port, so other applications on the same host must not share these names.
SESSION_COOKIE_NAME = "runreel_session"
CSRF_COOKIE_NAME = "runreel_csrf"
CSRF_FAILURE_VIEW = "sessions_app.login.stale_form"
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = env.int("RUNREEL_HSTS_SECONDS", 31_536_000)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # The terminal emulator injects style elements.
        "style-src": [SELF, UNSAFE_INLINE],
        # Remote media loads on a click; a remote screenshot, unless that is switched off.
        "img-src": [SELF, "data:", "https:", "http:"],
        "media-src": [SELF, "https:", "http:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "sessions_app.api.auth.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["sessions_app.api.auth.HasScope"],
    "DEFAULT_THROTTLE_CLASSES": ["sessions_app.api.throttle.RequestsPerMinute"],
    "DEFAULT_PARSER_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["sessions_app.api.rendering.StrictJSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "sessions_app.api.rendering.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "sessions_app.api.errors.error_response",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Runreel API",
    "DESCRIPTION": "Record what an agent does, and read it back. Send `Authorization: Bearer KEY`.",
    "VERSION": __version__,
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/icon.svg",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},
    "PARSER_WHITELIST": None,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacted": {"()": "replay_project.config.logs.RedactingFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "redacted"}},
    "root": {"handlers": ["console"], "level": env.str("RUNREEL_LOG_LEVEL", "WARNING").upper()},
    "loggers": {"django": {"handlers": []}, "django.request": {"level": "ERROR"}},
}
