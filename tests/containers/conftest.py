from support.sites import new_site, runtime, site  # noqa: F401 (fixtures)
