from django.apps import AppConfig


class SeedscopeConfig(AppConfig):
    name = "seedscope.web"
    label = "seedscope"
