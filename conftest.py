from hypothesis import settings

pytest_plugins = ["plugfam.testing"]

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
