"""`allennlp-budget`, one file to a command. Each imports what is slow only when it runs."""
