"""trtdoc itself in the index page, under Pyodide.

`files`, `runtime` and `archive` run when the site is written. `answer`, `rows` and `links` run in the browser.
"""
