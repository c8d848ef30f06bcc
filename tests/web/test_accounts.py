import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from seedscope.web.common.access import setup_key
from seedscope.web.models import Invitation, Role, Token

NEW = {"username": "new", "password1": "barley and oats", "password2": "barley and oats"}


def shown_secret(response):
    return re.search(r'id="secret" readonly value="([^"]+)"', response.text)[1]


def invite(lab, role=Role.ANALYST):
    path = f"/projects/{lab.project.pk}/members/"
    return shown_secret(lab.owner.post(path, {"role": role}, follow=True))


def test_the_first_visitor_makes_an_account_and_the_second_cannot(db, client):
    assert client.get("/", follow=True).redirect_chain[-1][0] == "/setup/"
    assert "Start with a project" in client.post("/setup/", NEW, follow=True).text
    Client().post("/setup/", NEW | {"username": "second"})
    assert [user.username for user in User.objects.all()] == ["new"]


def test_on_a_network_the_first_account_needs_the_printed_key(db, client, settings):
    settings.PRIVATE = False
    assert client.post("/setup/", NEW).status_code == 403
    assert client.post("/setup/?key=guess", NEW).status_code == 403
    assert client.post(f"/setup/?key={setup_key()}", NEW).status_code == 302


def test_there_is_no_open_sign_up_by_default(lab):
    assert lab.signed_out.post("/signup/", NEW).status_code == 404


def test_a_weak_password_is_refused(db, client):
    weak = NEW | {"password1": "password", "password2": "password"}
    assert "too common" in client.post("/setup/", weak).text


def test_an_invitation_admits_one_person_in_its_role(lab):
    link = invite(lab, Role.VIEWER)
    lab.analyst.post(link)  # A member who tries it neither uses it up nor loses their role.
    assert lab.signed_out.post(link, NEW).url == lab.project.get_absolute_url()
    assert lab.outsider.post(link).status_code == 404
    roles = dict(lab.project.members.values_list("user__username", "role"))
    assert roles == {"owner": 3, "analyst": 2, "viewer": 1, "new": 1}


def test_an_invitation_raises_a_members_role(lab):
    link = invite(lab, Role.ANALYST)
    assert "Your role in this project is analyst" in lab.viewer.post(link, follow=True).text
    assert lab.users["viewer"].memberships.get().role == Role.ANALYST
    assert lab.outsider.post(link).status_code == 404


def test_an_owner_is_told_when_others_could_not_open_a_link(lab, settings):
    settings.ALLOWED_HOSTS = ["*"]
    for host, local in (("127.0.0.1:8000", True), ("lab-pc:8000", False)):
        page = lab.owner.get(f"/projects/{lab.project.pk}/members/", headers={"Host": host})
        assert ("open only on this computer" in page.text) == local


def test_opening_an_invitation_joins_nobody_until_they_agree(lab):
    link = invite(lab)
    lab.outsider.get(link)
    assert lab.project.members.count() == 3
    lab.outsider.post(link)
    assert lab.project.members.count() == 4


def test_an_invitation_expires(lab):
    link = invite(lab)
    Invitation.objects.update(expires=timezone.now())
    assert "no longer valid" in lab.outsider.post(link).text


@pytest.mark.parametrize("change", [{"remove": ""}, {"role": Role.VIEWER}])
def test_an_owner_who_steps_down_loses_their_invitations(lab, change):
    link = invite(lab, Role.OWNER)
    lab.project.members.filter(role=Role.ANALYST).update(role=Role.OWNER)
    lab.analyst.post(f"/members/{lab.users['owner'].memberships.get().pk}/", change)
    assert lab.outsider.post(link).status_code == 404


@pytest.mark.parametrize("change", [{"remove": ""}, {"role": Role.VIEWER}])
def test_the_last_owner_cannot_leave(lab, change):
    member = lab.users["owner"].memberships.get()
    assert "needs an owner" in lab.owner.post(f"/members/{member.pk}/", change, follow=True).text
    assert lab.users["owner"].memberships.get().role == Role.OWNER


def test_five_wrong_passwords_lock_that_account_from_that_address(lab):
    def sign_in(name, password, address="127.0.0.1"):
        form = {"username": name, "password": password}
        return Client(REMOTE_ADDR=address).post("/login/", form).status_code

    assert [sign_in("owner", "guess") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert sign_in("owner", "barley and oats") == 429
    assert sign_in("analyst", "barley and oats") == 302
    assert sign_in("owner", "barley and oats", "127.0.0.2") == 302


def test_a_token_is_shown_once_stored_as_a_digest_and_can_be_revoked(lab):
    key = shown_secret(lab.viewer.post("/tokens/", {"name": "scanner"}, follow=True))
    script = Client(headers={"Authorization": f"Bearer {key}"})
    assert script.get("/api/projects").json()[0]["role"] == "viewer"
    assert key not in lab.viewer.get("/tokens/").text + str(Token.objects.values())
    lab.viewer.post(f"/tokens/{Token.objects.get().pk}/revoke/")
    assert script.get("/api/projects").status_code == 401


def test_a_new_password_ends_the_other_sessions(lab):
    elsewhere = Client()
    elsewhere.force_login(lab.users["owner"])
    new = {"new_password1": "rye and spelt", "new_password2": "rye and spelt"}
    lab.owner.post("/account/", {"old_password": "barley and oats", **new})
    assert (lab.owner.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)


def test_by_default_only_this_computers_own_names_are_answered(lab):
    assert lab.owner.get("/", headers={"Host": "rebound.example"}).status_code == 400
    assert "default-src 'self'" in lab.owner.get("/")["Content-Security-Policy"]
