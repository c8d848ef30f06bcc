from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from seedscope.web.api import api
from seedscope.web.views import accounts, batches, models, photos, projects

_SIGNED_IN = [
    ("", projects.home, "home"),
    ("sheet.pdf", batches.sheet, "sheet"),
    ("account/", accounts.account, "account"),
    ("tokens/", accounts.tokens, "tokens"),
    ("tokens/<uuid:id>/revoke/", accounts.revoke_token, "revoke-token"),
    ("projects/<uuid:id>/", projects.project, "project"),
    ("projects/<uuid:id>/compare/", projects.compare, "compare"),
    ("projects/<uuid:id>/settings/", projects.project_settings, "project-settings"),
    ("projects/<uuid:id>/delete/", projects.delete_project, "delete-project"),
    ("projects/<uuid:id>/members/", projects.members, "members"),
    ("projects/<uuid:id>/models/", models.models, "models"),
    ("projects/<uuid:id>/new-batch/", batches.new_batch, "new-batch"),
    ("members/<uuid:id>/", projects.change_member, "change-member"),
    ("invitations/<uuid:id>/revoke/", projects.revoke_invitation, "revoke-invitation"),
    ("batches/<uuid:id>/", batches.batch, "batch"),
    ("batches/<uuid:id>/settings/", batches.batch_settings, "batch-settings"),
    ("batches/<uuid:id>/control/", batches.control_batch, "control-batch"),
    ("batches/<uuid:id>/delete/", batches.delete_batch, "delete-batch"),
    ("batches/<uuid:id>/exports/", batches.batch_exports, "exports"),
    ("exports/<uuid:id>/", batches.export_file, "export"),
    ("photos/<uuid:id>/", photos.photo, "photo"),
    ("photos/<uuid:id>/finish/", photos.finish_review, "finish-review"),
    ("photos/<uuid:id>/delete/", photos.delete_photo, "delete-photo"),
    ("photos/<uuid:id>/files/<name>", photos.photo_file, "photo-file"),
    ("models/<uuid:id>/", models.model, "model"),
    ("models/<uuid:id>/file/", models.model_file, "model-file"),
    ("models/<uuid:id>/delete/", models.delete_model, "delete-model"),
]

urlpatterns = [
    path("login/", accounts.login, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/", accounts.setup, name="setup"),
    path("signup/", accounts.signup, name="signup"),
    path("join/<key>/", accounts.join, name="join"),
    path("api/", api.urls),
    *(path(route, login_required(view), name=name) for route, view, name in _SIGNED_IN),
]
