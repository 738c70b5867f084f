"""The search for the smallest model that fails as a given trial does. `search.reduce` is its way in."""
