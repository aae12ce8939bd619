// Regression on IMDB's ratings.
local recipes = import 'recipes.libsonnet';

(import 'lstm_dag.jsonnet') + recipes.imdb_ratings
