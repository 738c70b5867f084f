"""The report that is safe to send: a neutral copy of a failing build, built again and zipped."""
