"""The numbers behind each check, a module for each. `sample` and `fits` serve the two that need the target."""
