"""The first account, invitations, and a user's own password and tokens."""

from __future__ import annotations

from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.forms import PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST

from seedscope.web.common.access import setup_key
from seedscope.web.common.forms import issue_once, show_secret
from seedscope.web.models import Invitation, Membership, Token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="What will use it, such as 'scanner PC'.")


def login(request: HttpRequest) -> HttpResponse:
    if not User.objects.exists():
        return redirect("setup")
    context = {"open_signup": settings.OPEN_SIGNUP}
    return LoginView.as_view(template_name="seedscope/accounts/login.html", extra_context=context)(
        request
    )


def setup(request: HttpRequest) -> HttpResponse:
    if User.objects.exists():
        return redirect("login")
    if not settings.PRIVATE and not constant_time_compare(request.GET.get("key", ""), setup_key()):
        raise PermissionDenied("To make the first account, open the link that the server printed.")
    return _sign_up(request, first=True) or redirect("home")


def signup(request: HttpRequest) -> HttpResponse:
    if not settings.OPEN_SIGNUP:
        raise Http404
    return _sign_up(request) or redirect("home")


@transaction.atomic
def join(request: HttpRequest, key: str) -> HttpResponse:
    valid = Invitation.objects.filter(digest=Invitation.digest_of(key), expires__gt=timezone.now())
    if not (invitation := valid.select_for_update().first()):
        return render(request, "seedscope/accounts/expired.html", status=404)
    if not request.user.is_authenticated:
        if page := _sign_up(request, invitation=invitation):
            return page
    elif request.method != "POST":
        return render(request, "seedscope/accounts/join.html", {"invitation": invitation})
    member, new = Membership.objects.get_or_create(
        project=invitation.project, user=request.user, defaults={"role": invitation.role}
    )
    # A member who gains nothing by the link neither uses it up nor loses their role.
    if new or member.role < invitation.role:
        member.role = invitation.role
        member.save()
        invitation.delete()
    messages.success(request, f"Your role in this project is {member.get_role_display().lower()}.")
    return redirect(invitation.project)


def account(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    form.fields["old_password"].widget.attrs["autofocus"] = False
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    return render(request, "seedscope/accounts/account.html", {"form": form})


def tokens(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST or None)
    if form.is_valid():
        show_secret(request, issue_once(request, Token, user=request.user, **form.cleaned_data))
        return redirect("tokens")
    context = {"form": form, "tokens": request.user.tokens.order_by("created")}
    return render(request, "seedscope/accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, id: UUID) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=id).delete()
    return redirect("tokens")


def _sign_up(request: HttpRequest, **context: object) -> HttpResponse | None:
    """The form's page, or None once the account is made and signed in."""
    form = UserCreationForm(request.POST or None)
    form.fields["username"].help_text = form.fields["password2"].help_text = ""
    form.fields["password1"].help_text = "Eight characters or more, and not a common one."
    if not form.is_valid():
        return render(request, "seedscope/accounts/signup.html", {"form": form, **context})
    auth.login(request, form.save(), "django.contrib.auth.backends.ModelBackend")
    return None
