"""The paths that the first release's pickles name. Nothing else imports from here."""
