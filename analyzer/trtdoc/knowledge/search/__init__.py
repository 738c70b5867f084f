"""Finds entries by the words that people type. The catalogue's `words.js` ranks the same documents in the same way."""
