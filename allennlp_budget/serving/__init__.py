"""`allennlp-budget serve`. Starlette and uvicorn are an extra, and `--include-package` imports
every module, so they are imported only when a server is made."""
