"""The web app: a Django project of one app, and the only package that knows Django."""
