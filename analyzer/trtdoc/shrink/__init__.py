"""From a failing build to the smallest model that fails in the same way."""
