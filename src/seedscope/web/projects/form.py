"""A project's name and notes."""

from __future__ import annotations

from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.db import transaction

from seedscope.web.common.forms import SharedForm
from seedscope.web.models import Project, Role


class ProjectForm(SharedForm, forms.ModelForm):
    class Meta:
        model = Project
        fields = ("name", "notes")
        widgets = {"notes": forms.Textarea({"rows": 2})}  # noqa: RUF012

    @transaction.atomic
    def create(self, owner: User, id: UUID) -> Project:
        self.instance.pk = id
        project = self.save()
        project.members.create(user=owner, role=Role.OWNER)
        return project
