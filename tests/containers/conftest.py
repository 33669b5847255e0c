from support.sites import new_site, pool, runtime, site  # noqa: F401 (fixtures)
