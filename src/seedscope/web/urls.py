from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from seedscope.web.accounts import views as accounts
from seedscope.web.api import api
from seedscope.web.batches import views as batches
from seedscope.web.compare import views as compare
from seedscope.web.exports import views as exports
from seedscope.web.projects import members
from seedscope.web.projects import views as projects
from seedscope.web.review import views as review
from seedscope.web.samples import views as samples
from seedscope.web.teaching import views as teaching

_SIGNED_IN = [
    ("", projects.home, "home"),
    ("sheet.pdf", batches.sheet, "sheet"),
    ("account/", accounts.account, "account"),
    ("tokens/", accounts.tokens, "tokens"),
    ("tokens/<uuid:id>/revoke/", accounts.revoke_token, "revoke-token"),
    ("projects/<uuid:id>/", projects.project, "project"),
    ("projects/<uuid:id>/compare/", compare.compare, "compare"),
    ("projects/<uuid:id>/settings/", projects.project_settings, "project-settings"),
    ("projects/<uuid:id>/delete/", projects.delete_project, "delete-project"),
    ("projects/<uuid:id>/members/", members.members, "members"),
    ("projects/<uuid:id>/models/", teaching.models, "models"),
    ("projects/<uuid:id>/new-batch/", batches.new_batch, "new-batch"),
    ("members/<uuid:id>/", members.change_member, "change-member"),
    ("invitations/<uuid:id>/revoke/", members.revoke_invitation, "revoke-invitation"),
    ("batches/<uuid:id>/", batches.batch, "batch"),
    ("batches/<uuid:id>/settings/", batches.batch_settings, "batch-settings"),
    ("batches/<uuid:id>/control/", batches.control_batch, "control-batch"),
    ("batches/<uuid:id>/delete/", batches.delete_batch, "delete-batch"),
    ("batches/<uuid:id>/exports/", exports.batch_exports, "exports"),
    ("batches/<uuid:id>/samples/", samples.samples, "samples"),
    ("batches/<uuid:id>/together/", samples.whole_batch, "whole-batch"),
    ("photos/<uuid:id>/sample/", samples.sample, "sample"),
    ("photos/<uuid:id>/certificate/", samples.certificate, "certificate"),
    ("exports/<uuid:id>/", exports.export_file, "export"),
    ("photos/<uuid:id>/", review.photo, "photo"),
    ("photos/<uuid:id>/finish/", review.finish_review, "finish-review"),
    ("photos/<uuid:id>/delete/", review.delete_photo, "delete-photo"),
    ("photos/<uuid:id>/files/<name>", review.photo_file, "photo-file"),
    ("models/<uuid:id>/", teaching.model, "model"),
    ("models/<uuid:id>/file/", teaching.model_file, "model-file"),
    ("models/<uuid:id>/delete/", teaching.delete_model, "delete-model"),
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
