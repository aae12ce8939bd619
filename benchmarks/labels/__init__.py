"""Several labels on a text, and class weights."""
