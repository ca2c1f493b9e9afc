from ...support.hub_environment import hub, hub_environment, user  # noqa: F401
