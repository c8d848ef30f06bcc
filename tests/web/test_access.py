"""Every route, as each kind of person. A route that the table lacks fails the suite."""

import io
import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils import timezone

from seedscope.web.models import Export, Invitation, Model, Photo, Role, Token

ANYONE, USER, SELF = "anyone", "any user", "its own user"
VIEWER, ANALYST, OWNER = "viewer", "analyst", "owner"
ALLOWED = {
    ANYONE: {"owner", "analyst", "viewer", "outsider", "signed_out"},
    USER: {"owner", "analyst", "viewer", "outsider"},
    SELF: {"owner"},
    VIEWER: {"owner", "analyst", "viewer"},
    ANALYST: {"owner", "analyst"},
    OWNER: {"owner"},
}
BATCH = {"name": "New", "job": "seeds", "scale": "none"}
ROUTES = [
    (ANYONE, "get", "/login/"),
    (ANYONE, "post", "/logout/"),
    (ANYONE, "get", "/setup/"),
    (ANYONE, "get", "/signup/"),
    (ANYONE, "get", "/join/{key}/"),
    (USER, "get", "/"),
    (USER, "post", "/", {"name": "Mine"}),
    (USER, "get", "/sheet.pdf"),
    (USER, "get", "/account/"),
    (USER, "post", "/account/"),
    (USER, "get", "/tokens/"),
    (USER, "post", "/tokens/", {"name": "script"}),
    (SELF, "post", "/tokens/{token}/revoke/"),
    (VIEWER, "get", "/projects/{project}/"),
    (VIEWER, "get", "/projects/{project}/compare/"),
    (OWNER, "get", "/projects/{project}/settings/"),
    (OWNER, "post", "/projects/{project}/settings/", {"name": "Renamed"}),
    (OWNER, "post", "/projects/{project}/delete/", {"name": "Trial"}),
    (VIEWER, "get", "/projects/{project}/members/"),
    (OWNER, "post", "/projects/{project}/members/", {"role": 3}),
    (VIEWER, "get", "/projects/{project}/models/"),
    (ANALYST, "post", "/projects/{project}/models/", {"name": "M", "source": "labels"}),
    (ANALYST, "get", "/projects/{project}/new-batch/"),
    (ANALYST, "post", "/projects/{project}/new-batch/", BATCH),
    (OWNER, "post", "/members/{member}/", {"role": 3}),
    (OWNER, "post", "/invitations/{invitation}/revoke/"),
    (VIEWER, "get", "/batches/{batch}/"),
    (ANALYST, "get", "/batches/{batch}/settings/"),
    (ANALYST, "post", "/batches/{batch}/settings/", BATCH),
    (ANALYST, "post", "/batches/{batch}/control/", {"again": ""}),
    (OWNER, "post", "/batches/{batch}/delete/"),
    (VIEWER, "get", "/batches/{batch}/exports/"),
    (VIEWER, "post", "/batches/{batch}/exports/", {"overlays": "on"}),
    (VIEWER, "get", "/batches/{batch}/samples/"),
    (VIEWER, "get", "/batches/{batch}/together/"),
    (VIEWER, "get", "/api/batches/{batch}/samples"),
    (VIEWER, "get", "/photos/{photo}/sample/"),
    (VIEWER, "get", "/photos/{photo}/certificate/"),
    (VIEWER, "get", "/exports/{export}/"),
    (VIEWER, "get", "/exports/{export}/?name=seeds.csv"),
    (VIEWER, "get", "/photos/{photo}/"),
    (ANALYST, "post", "/photos/{photo}/finish/"),
    (ANALYST, "post", "/photos/{photo}/delete/"),
    (VIEWER, "get", "/photos/{photo}/files/original"),
    (VIEWER, "get", "/photos/{photo}/files/view.jpg"),
    (VIEWER, "get", "/photos/{photo}/files/thumb.jpg"),
    (VIEWER, "get", "/photos/{photo}/files/annotated.webm"),
    (VIEWER, "get", "/models/{model}/"),
    (ANALYST, "post", "/models/{model}/"),
    (VIEWER, "get", "/models/{model}/file/"),
    (ANALYST, "post", "/models/{model}/delete/"),
    (USER, "get", "/api/docs"),
    (USER, "get", "/api/openapi.json"),
    (USER, "get", "/api/projects"),
    (USER, "post", "/api/projects", {"name": "Mine"}),
    (VIEWER, "get", "/api/projects/{project}/batches"),
    (ANALYST, "post", "/api/projects/{project}/batches", {"name": "New"}),
    (VIEWER, "get", "/api/batches/{batch}"),
    (ANALYST, "post", "/api/batches/{batch}/cancel"),
    (ANALYST, "post", "/api/batches/{batch}/run"),
    (ANALYST, "post", "/api/batches/{batch}/expected", [{"name": "b.jpg", "size": 6}]),
    (VIEWER, "get", "/api/batches/{batch}/photos"),
    (ANALYST, "post", "/api/batches/{batch}/photos", "a file"),
    (VIEWER, "post", "/api/batches/{batch}/exports", {"overlays": False}),
    (VIEWER, "get", "/api/exports/{export}"),
    (VIEWER, "get", "/api/exports/{export}/file"),
    (VIEWER, "get", "/api/photos/{photo}"),
    (ANALYST, "patch", "/api/photos/{photo}", {"notes": "damp"}),
    (VIEWER, "get", "/api/photos/{photo}/result"),
    (ANALYST, "post", "/api/photos/{photo}/corrections", {"action": "region"}),
    (ANALYST, "patch", "/api/photos/{photo}/corrections/{correction}", {"undone": True}),
]


@pytest.fixture
def ids(lab, analysed, settings):
    settings.OPEN_SIGNUP = True
    owner, project = lab.users["owner"], lab.project
    correction = lab.correct(analysed.photo, "region")["corrections"][0]["id"]
    lab.export(analysed.batch)
    (Photo.objects.get().folder / "annotated.webm").write_bytes(b"film")
    model = Model.objects.create(project=project, author=owner, kind="detector", state="done")
    model.folder.mkdir(parents=True)
    model.path.write_bytes(b"weights")
    key = Invitation.issue(
        project=project,
        role=Role.VIEWER,
        author=project.members.get(user=owner),
        expires=timezone.now() + timezone.timedelta(days=1),
    )
    Token.issue(user=owner, name="script")
    return vars(analysed) | {
        "project": project.pk,
        "correction": correction,
        "export": Export.objects.get().pk,
        "model": model.pk,
        "key": key,
        "invitation": Invitation.objects.get().pk,
        "token": Token.objects.get().pk,
        "member": project.members.get(role=Role.VIEWER).pk,
    }


def outcome(client, method, path, data=None):
    """What one request gets. Whatever it changes is taken back."""
    options = {}
    if data == "a file":
        data = {"file": io.BytesIO(b"pixels"), "name": "b.jpg"}
    elif path.startswith("/api/") and method != "get":
        options["content_type"] = "application/json"
    cookies = client.cookies.output(header="", attrs=[])
    with transaction.atomic():
        response = getattr(client, method)(path, data, **options)
        response.getvalue()
        transaction.set_rollback(True)
    client.cookies.load(cookies)
    if response.status_code == 401 or response.get("Location", "").startswith("/login/?next="):
        return "sign in"
    return "allowed" if response.status_code < 400 else response.status_code


def expected(person, needs):
    if person in ALLOWED[needs]:
        return "allowed"
    if person == "signed_out":
        return "sign in"
    return 404 if person == "outsider" or needs == SELF else 403


@pytest.mark.parametrize("person", sorted(ALLOWED[ANYONE]))
def test_each_route_admits_only_the_roles_that_it_should(lab, ids, person):
    got = {
        (method, path): outcome(getattr(lab, person), method, path.format(**ids), *data)
        for _, method, path, *data in ROUTES
    }
    assert got == {(method, path): expected(person, needs) for needs, method, path, *_ in ROUTES}


@pytest.mark.parametrize("person", sorted(ALLOWED[USER]))
def test_a_token_has_its_users_rights_in_the_api_and_none_on_pages(lab, ids, person):
    key = Token.issue(user=lab.users[person], name="script")
    client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {key}"})
    calls = [r for r in ROUTES if re.match("/api/(?!docs|openapi)", r[2])]
    got = [outcome(client, method, path.format(**ids), *data) for _, method, path, *data in calls]
    assert got == [expected(person, needs) for needs, *_ in calls]
    assert outcome(client, "get", f"/photos/{ids['photo']}/files/original") == "sign in"


def test_no_change_is_made_without_the_csrf_token(lab, ids):
    client = Client(enforce_csrf_checks=True)
    client.force_login(lab.users["owner"])
    for _, method, path, *data in ROUTES:
        if method != "get":
            assert outcome(client, method, path.format(**ids), *data) == 403, path


def test_the_table_holds_every_route_and_every_api_method(lab, ids):
    def routes(patterns, prefix=""):
        for entry in patterns:
            if isinstance(entry, URLResolver):
                yield from routes(entry.url_patterns, prefix + str(entry.pattern))
            else:
                yield prefix + str(entry.pattern)

    tested = {(m, resolve(path.format(**ids).split("?")[0]).route) for _, m, path, *_ in ROUTES}
    # Ninja's "api/" is a placeholder that answers 404.
    assert {route for _, route in tested} == set(routes(get_resolver().url_patterns)) - {"api/"}
    schema = lab.owner.get("/api/openapi.json").json()
    operations = {(method, path[1:]) for path, item in schema["paths"].items() for method in item}
    assert operations <= {(method, re.sub(r"<\w+:(\w+)>", r"{\1}", r)) for method, r in tested}


def test_lists_show_nothing_of_other_peoples_projects(lab, ids):
    assert [p["name"] for p in lab.api("get", "projects", by="outsider")] == ["Other"]
    assert "Trial" not in lab.outsider.get("/").text


def test_another_projects_batches_and_models_cannot_be_borrowed(lab, ids):
    other = lab.api("get", "projects", by="outsider")[0]["id"]
    Model.objects.update(accepted=True)
    body = {"name": "B", "detector": str(ids["model"])}
    lab.api("post", f"projects/{other}/batches", body, by="outsider", status=422)
    form = {"name": "M", "source": "samples", "batches": ids["batch"]}
    assert "valid choice" in lab.outsider.post(f"/projects/{other}/models/", form).text
    compared = lab.outsider.get(f"/projects/{other}/compare/", {"batch": ids["batch"]})
    assert "Nothing to compare" in compared.text


def test_only_the_listed_files_of_a_photo_or_export_are_served(lab, ids):
    assert lab.owner.get(f"/photos/{ids['photo']}/files/original.png").status_code == 404
    assert lab.owner.get(f"/exports/{ids['export']}/?name=../results.zip").status_code == 404
