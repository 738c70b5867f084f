"""The ways in which a user names a build, and the plan of that build unchanged. For `confirm` and `shrink`."""
