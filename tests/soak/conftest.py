from support.sites import new_site  # noqa: F401 (a fixture)
