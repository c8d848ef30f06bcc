"""The REST API. Scripts use it with a token, and the app's own pages with their session."""

from __future__ import annotations

from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError
from ninja.security import HttpBearer, SessionAuth

import seedscope
from seedscope.core.errors import SeedscopeError
from seedscope.web.batches import api as batches
from seedscope.web.batches.uploads import NotStored, TooLarge
from seedscope.web.common.wording import for_browser
from seedscope.web.exports import api as exports
from seedscope.web.models import Token
from seedscope.web.photos.analysis import NoResult
from seedscope.web.projects import api as projects
from seedscope.web.review import api as review
from seedscope.web.samples import api as samples

_STATUS = {
    NoResult: 409,
    NotStored: 507,
    TooLarge: 413,
    RequestDataTooBig: 413,
    PermissionDenied: 403,
    Http404: 404,
}
_NOT_FOUND = "This does not exist, or it belongs to a project that you are not a member of."


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = User.objects.filter(tokens__digest=Token.digest_of(token), is_active=True).first()
        if not user:
            raise AuthenticationError
        request.user = user
        return user


class PageAuth(SessionAuth):
    def __call__(self, request: HttpRequest) -> User | None:
        try:
            return super().__call__(request)
        except HttpError:  # Its own words are "CSRF check Failed".
            raise PermissionDenied("This page has expired. Reload it, and try again.") from None


api = NinjaAPI(
    title="Seedscope",
    version=seedscope.__version__,
    description="Make a token under API tokens in your menu, and send it as a Bearer token.",
    auth=[TokenAuth(), PageAuth()],
    docs=Swagger({"validatorUrl": None}),
    docs_decorator=login_required,
)
for _feature in (projects, batches, review, exports, samples):
    api.add_router("", _feature.router)


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    status = _STATUS.get(type(error), 422)
    detail = _NOT_FOUND if status == 404 else for_browser(error)
    return api.create_response(request, {"detail": detail}, status=status)


for _kind in (SeedscopeError, PermissionDenied, RequestDataTooBig, Http404):
    api.add_exception_handler(_kind, _refuse)
