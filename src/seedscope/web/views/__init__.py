"""The pages. Each fetches its object through `access.fetch`, with the role that it needs."""

from django.http import HttpRequest

from seedscope.web.models import Role


def role_for(request: HttpRequest, to_post: int = Role.ANALYST) -> int:
    """For a page that every member may see and only some may submit."""
    return to_post if request.method == "POST" else Role.VIEWER
