"""`confirm --outputs`: the build passes, and what its engine computes is the failure."""
