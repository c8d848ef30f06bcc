"""Headers that every answer carries."""

from __future__ import annotations

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_vary_headers

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def protect(respond: Callable[[HttpRequest], HttpResponse]) -> Callable:
    """Pages run only our own scripts, load nothing from elsewhere, and stay out of caches."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        if response.status_code == 302 and request.headers.get("HX-Request"):
            # Followed by htmx, a redirect would put a whole page, such as sign-in, into this one.
            response.status_code = 200
            response["HX-Redirect"] = response["Location"]
        # Otherwise Back may show the cached part of a page in place of the whole.
        patch_vary_headers(response, ["HX-Request"])
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return middleware
