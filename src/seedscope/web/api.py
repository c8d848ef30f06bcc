"""The REST API. Scripts use it with a token, and the app's own pages with their session."""

from __future__ import annotations

from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer, django_auth

import seedscope
from seedscope.core.errors import SeedscopeError
from seedscope.web.batches import api as batches
from seedscope.web.batches.uploads import NotStored, TooLarge
from seedscope.web.common.wording import without_folders
from seedscope.web.exports import api as exports
from seedscope.web.models import Token
from seedscope.web.photos.analysis import NoResult
from seedscope.web.projects import api as projects
from seedscope.web.review import api as review

_STATUS = {
    NoResult: 409,
    NotStored: 507,
    TooLarge: 413,
    RequestDataTooBig: 413,
    PermissionDenied: 403,
}


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = User.objects.filter(tokens__digest=Token.digest_of(token), is_active=True).first()
        if not user:
            raise AuthenticationError
        request.user = user
        return user


api = NinjaAPI(
    title="Seedscope",
    version=seedscope.__version__,
    description="Make a token under API tokens in your menu, and send it as a Bearer token.",
    auth=[TokenAuth(), django_auth],
    docs=Swagger({"validatorUrl": None}),
    docs_decorator=login_required,
)
for _feature in (projects, batches, review, exports):
    api.add_router("", _feature.router)


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    status = _STATUS.get(type(error), 422)
    return api.create_response(request, {"detail": without_folders(error)}, status=status)


for _kind in (SeedscopeError, PermissionDenied, RequestDataTooBig):
    api.add_exception_handler(_kind, _refuse)
