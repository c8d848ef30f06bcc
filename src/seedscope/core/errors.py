"""The errors that users are meant to read."""


class SeedscopeError(Exception):
    """Bad input. The message says what is wrong, with which file, and what to do."""


class UsageError(SeedscopeError):
    """A wrong call: no photo could be analysed with these options."""


class RunStopped(SeedscopeError):
    """A run cannot go on. What it has done is kept, and running it again resumes."""


_EXTRAS = {
    "train": {"torch", "onnxscript", "safetensors"},
    "web": {"django", "dj_database_url", "ninja", "waitress", "whitenoise"},
    "cluster": {"dask", "distributed"},
    "parquet": {"pyarrow"},
}


def missing_extra(error: ModuleNotFoundError) -> UsageError:
    """Say which extra holds the module. If none does, the installation is broken: raise again."""
    module = (error.name or "").partition(".")[0]
    for extra, modules in _EXTRAS.items():
        if module in modules:
            return UsageError(
                f"This needs the '{extra}' extra, as {module} is not installed. "
                f'In your copy of Seedscope\'s source, run: pip install ".[{extra}]"'
            )
    raise error
