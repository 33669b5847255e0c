from support.sites import new_site, pool  # noqa: F401 (fixtures)
