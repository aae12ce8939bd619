"""`allennlp-budget serve`. Its libraries are an extra, and `--include-package` imports
every module, so they are imported only when a server is made."""
